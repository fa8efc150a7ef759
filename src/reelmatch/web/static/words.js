// Times, sizes and names as the command line writes them.

export function timecode(seconds) {
  const whole = Math.round(seconds);
  const two = (number) => String(number).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export const span = (start, end) => [...new Set([timecode(start), timecode(end)])].join("–");

export function fileSize(size) {
  for (const unit of ["B", "kB", "MB", "GB"]) {
    if (size < 999.5) return `${Number(size.toPrecision(3))} ${unit}`;
    size /= 1000;
  }
  return `${size.toFixed(1)} TB`;
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const totalSize = (files) => fileSize(files.reduce((sum, file) => sum + file.bytes, 0));

export const nameOf = (path) => path.split(path.startsWith("/") ? "/" : /[\\/]/).pop();

export const folderOf = (path) => path.slice(0, -nameOf(path).length - 1);

export function quality({ info, bytes }) {
  if (!info) return "unreadable";
  const rate = `${((8 * bytes) / Math.max(info.seconds, 0.04) / 1e6).toFixed(1)} Mb/s`;
  const facts = [`${info.width}×${info.height}`, `${Math.round(info.frame_rate)} fps`, info.codec];
  return [...facts, rate, ...(info.partial ? ["damaged"] : [])].join(" · ");
}
