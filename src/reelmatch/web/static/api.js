// Talking to the server.

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

const UNREACHABLE = "The server does not answer. Is reelmatch serve still running?";

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The bytes of a name that are not UTF-8 arrive as lone surrogates, and go back as bytes. */
const encode = (value) =>
  Array.from(String(value), (letter) =>
    /^[\udc80-\udcff]$/.test(letter)
      ? `%${(letter.charCodeAt(0) & 255).toString(16)}`
      : encodeURIComponent(letter),
  ).join("");

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== "" && value !== undefined);
  return `${path}?${given.map(([name, value]) => `${name}=${encode(value)}`).join("&")}`;
}

/** Waits its turn while the server is busy. */
export async function request(url, options = {}) {
  for (let attempt = 0; ; attempt++) {
    const response = await fetch(url, options).catch((error) => {
      throw options.signal?.aborted ? error : new Refusal(UNREACHABLE, 0);
    });
    if (response.ok) return response;
    if (response.status !== 429 || attempt === 10) {
      throw refusal(response.status, await response.text());
    }
    await pause(1000);
  }
}

export const get = async (path, query) => (await request(address(path, query))).json();

export const remove = async (path, query, options) =>
  (await request(address(path, query), { method: "DELETE", ...options })).json();

export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

/** Only XMLHttpRequest tells how much has been sent. */
export function upload(path, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", address(path, { name: file.name }));
    call.upload.onprogress = (event) => onProgress(event.loaded / (event.total || 1));
    call.onload = () =>
      call.status < 300
        ? resolve(JSON.parse(call.responseText))
        : reject(refusal(call.status, call.responseText));
    call.onerror = () => reject(new Refusal(`${file.name} could not be sent. ${UNREACHABLE}`, 0));
    call.onabort = () => resolve(null);
    signal.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}

function refusal(status, text) {
  if (status === 401) dispatchEvent(new Event("signedout"));
  return new Refusal(text.startsWith("{") ? JSON.parse(text).detail : text, status);
}
