// Progress bars for the server's jobs. They stay in sight whichever view is open.

import { get, Refusal, remove } from "./api.js";
import { h } from "./dom.js";
import { counted } from "./words.js";

export function progressBar(title, cancel) {
  const [bar, stage] = [h("progress", { ariaLabel: title }), h("span.soft.figures")];
  const stop = h("button.quiet", { onclick: cancel }, "Cancel");
  const element = h(".task.row", h("span.strong.clip", title), bar, stage, stop);
  // Work that is over at once should not make the page jump.
  const timer = setTimeout(() => document.getElementById("tasks").append(element), 400);
  return {
    show(text, fraction) {
      stage.textContent = text;
      if (fraction) bar.value = fraction;
      else bar.removeAttribute("value");
    },
    close() {
      clearTimeout(timer);
      element.remove();
    },
  };
}

/** Resolves to the job once it is done or cancelled, and rejects if it fails. */
export async function follow(title, job) {
  const path = `/api/jobs/${job.id}`;
  const bar = progressBar(title, () => remove(path));
  try {
    while (job.state === "waiting" || job.state === "running") {
      const { stage, files_done: done, files, fraction } = job.progress ?? {};
      const count = files > 1 ? ` · ${done.toLocaleString("en")} of ${counted(files, "file")}` : "";
      bar.show(stage ? stage + count : job.state === "waiting" ? "Waiting" : "Starting", fraction);
      job = await get(path, { wait: 0.3 });
    }
  } finally {
    bar.close();
  }
  if (job.state === "failed") throw new Refusal(job.error, 422);
  return job;
}

/** Jobs outlive a reload of the page. */
export async function resume(kind, onFound) {
  const jobs = await get("/api/jobs");
  jobs.filter((job) => job.kind === kind && /waiting|running/.test(job.state)).forEach(onFound);
}

export function problemList({ problems, problem_count: count }) {
  if (!count) return null;
  const lines = problems.map(({ path, cause }) => h("li", `${path}: ${cause}`));
  const summary = h("summary", `${counted(count, "problem")} with the files`);
  return h("details.problems.small", { open: count <= 2 }, summary, h("ul", lines));
}
