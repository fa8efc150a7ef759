// One video that follows a clock: the file itself if this browser can play it, or else a preview.

import { address, get, request } from "./api.js";
import { fill, h } from "./dom.js";

const SEEK_PLAYING = 0.35; // seconds off from which to jump instead of catching up
const SEEK_PAUSED = 0.015;

export class Screen {
  #picture = h(".picture");
  #region = h(".region", { hidden: true });
  #badge = h(".badge");
  #message = h(".message", "Loading…");
  #video = h("video", { muted: true, playsInline: true, preload: "auto" });
  #closing = new AbortController();
  #parts = new Map(); // promises of the preview's parts, by number
  #mode = "loading"; // then file, preview, still or broken
  #query;
  #playback;
  #part = null; // the one that is in the video element, or on its way there
  #fetching = false;
  #sought = null;
  element = h(".stage", this.#picture, this.#badge, this.#message);
  seconds = 0;

  /** `query` names the video to the media routes. */
  constructor(query) {
    this.#query = query;
    this.#video.onerror = () => this.#fallBack();
    // A browser that lacks the codec may still play the sound.
    this.#video.onloadedmetadata = () => this.#video.videoWidth || this.#fallBack();
    this.loaded = this.#load().catch((error) => this.#fail(error.message));
  }

  /** Whether the clock may go on. */
  get ready() {
    if (this.#mode === "broken" || this.#mode === "still") return true;
    return !this.#fetching && this.#video.readyState >= 2 && !this.#video.seeking;
  }

  set muted(muted) {
    this.#video.muted = muted;
  }

  set flipped(flipped) {
    this.#picture.classList.toggle("flipped", flipped);
  }

  /** Outline a region, or none. An `idle` screen has nothing that matches at this time. */
  mark(region, idle = false) {
    this.#region.hidden = !region;
    if (region) {
      const inset = [region.top, 1 - region.right, 1 - region.bottom, region.left];
      this.#region.style.inset = inset.map((share) => `${100 * Math.max(0, share)}%`).join(" ");
    }
    this.#picture.classList.toggle("idle", idle);
    if (this.#mode === "broken" || this.#mode === "loading") return;
    const waiting = this.#fetching ? "Making a preview…" : "";
    const text = idle ? "Nothing matches at this point" : waiting;
    if (this.#message.textContent !== text) this.#message.textContent = text;
  }

  /** Called for every drawn frame, with where the video should be. A `rate` of 0 pauses it. */
  follow(time, rate) {
    const video = this.#video;
    if (this.#mode !== "file" && this.#mode !== "preview") return;
    time = Math.min(Math.max(time, 0), Math.max(0, this.seconds - 0.02));
    if (this.#mode === "preview") time -= this.#enterPart(time);
    if (this.#fetching || video.readyState < 1) return;
    const behind = Math.min(time, video.duration) - video.currentTime;
    if (!video.seeking && Math.abs(behind) > (rate ? SEEK_PLAYING * rate : SEEK_PAUSED)) {
      // Landing is not exact, so asking twice for one time would never end.
      if (rate || this.#sought !== time) video.currentTime = this.#sought = time;
    }
    if (!rate) return video.pause();
    this.#sought = null;
    const nudge = Math.abs(behind) < 0.025 ? 1 : 1 + Math.sign(behind) * 0.12;
    const wanted = Math.min(16, Math.max(0.07, rate * nudge));
    if (video.playbackRate !== wanted) video.playbackRate = wanted;
    if (video.paused && !video.ended) video.play().catch(() => {}); // a pause may overtake it
  }

  close() {
    this.#closing.abort();
    this.#mode = "broken";
    URL.revokeObjectURL(this.#video.src);
    this.#video.removeAttribute("src");
    this.#video.load(); // lets go of the connection and the decoder
  }

  async #load() {
    const playback = (this.#playback = await get("/media/info", this.#query));
    const { info, online } = playback;
    if (this.#closing.signal.aborted) return;
    if (!info) return this.#fail("The original is offline, and the library has no pictures of it.");
    this.seconds = info.seconds;
    this.#picture.style.setProperty("--shape", info.width / info.height);
    if (!online) this.#badge.textContent = "Offline: stored thumbnails";
    if (info.seconds * info.frame_rate < 1.5) {
      const src = address("/media/frame", { ...this.#query, size: "large" });
      fill(this.#picture, h("img", { src, alt: "" }), this.#region);
      [this.#mode, this.seconds] = ["still", 0];
      return;
    }
    fill(this.#picture, this.#video, this.#region);
    this.#mode = "file";
    if (playback.media_type) this.#video.src = address("/media/file", this.#query);
    else this.#fallBack();
  }

  #fallBack() {
    if (this.#mode === "preview") this.#fail("This browser cannot play H.264 previews.");
    if (this.#mode !== "file") return;
    [this.#mode, this.#fetching] = ["preview", true];
    this.#badge.textContent ||= "Preview";
  }

  #fail(cause) {
    this.#mode = "broken";
    this.#message.textContent = cause;
  }

  /** Returns the time at which the part begins. */
  #enterPart(time) {
    const length = this.#playback.part_seconds;
    const part = Math.floor(time / length);
    if (part !== this.#part) {
      [this.#part, this.#fetching] = [part, true];
      this.#video.pause();
      this.#show(part).catch((error) => part === this.#part && this.#fail(error.message));
    }
    return part * length;
  }

  async #show(part) {
    for (const [number, { dropping }] of this.#parts) {
      if (Math.abs(number - part) <= 1) continue;
      dropping.abort();
      this.#parts.delete(number);
    }
    const blob = await this.#fetch(part);
    if (part !== this.#part || this.#mode !== "preview") return;
    URL.revokeObjectURL(this.#video.src);
    this.#video.src = URL.createObjectURL(blob);
    [this.#fetching, this.#sought] = [false, null];
    if ((part + 1) * this.#playback.part_seconds < this.seconds) this.#fetch(part + 1);
  }

  #fetch(part) {
    if (!this.#parts.has(part)) {
      const dropping = new AbortController();
      const signal = AbortSignal.any([dropping.signal, this.#closing.signal]);
      const url = address("/media/preview", { ...this.#query, part });
      const blob = request(url, { signal }).then((response) => response.blob());
      blob.catch(() => {}); // it is reported if the part is ever shown
      this.#parts.set(part, { blob, dropping });
    }
    return this.#parts.get(part).blob;
  }
}
