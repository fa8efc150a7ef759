// Giving verdicts, and taking them back in the opposite order.

import { get, post } from "./api.js";
import { ask, h, toast } from "./dom.js";
import { follow } from "./tasks.js";
import { counted, fileSize, nameOf, totalSize } from "./words.js";

const REVERSIBLE = "Nothing is deleted, and Undo brings it back.";
const history = []; // functions that each take one verdict back
let busy = false;

/** One at a time, so that a key held down cannot act on what has not been seen yet. */
async function send(title, verdict, body) {
  if (busy) return null;
  busy = true;
  try {
    const job = await follow(title, await post(`/api/verdicts/${verdict}`, body));
    for (const { path, cause } of job.problems.slice(0, 2)) {
      toast(`${nameOf(path)}: ${cause}`, { error: true });
    }
    if (job.problem_count > 2) toast(`And ${job.problem_count - 2} more.`, { error: true });
    return job.state === "done" ? job : null;
  } finally {
    busy = false;
    dispatchEvent(new Event("verdict"));
  }
}

function done(text, takeBack) {
  history.push(takeBack);
  toast(text, { action: h("button", { onclick: undo }, "Undo ", h("kbd", "Z")) });
}

function moved(job) {
  const files = job?.result ?? [];
  if (!files.length) return;
  const what = files.length > 1 ? counted(files.length, "file") : nameOf(files[0].path);
  done(`Moved ${what} (${totalSize(files)}) to quarantine.`, async () => {
    const last = (await get("/api/quarantine")).at(-1);
    if (last?.clean === files[0].clean) return restore();
    toast("The quarantine has changed since then. See its tab.", { error: true });
  });
}

export async function keep(path, before) {
  const choose = (body) => send("Weighing the copies", "keep", body);
  if (!(await choose({ path }))) return;
  done(`Keeping ${nameOf(path)}.`, async () => {
    if (await choose(before ? { path: before } : { path, withdraw: true })) toast("Undone.");
  });
}

export async function dismiss(first, second, withdraw) {
  const mark = (withdraw) => send("Marking the pair", "dismiss", { first, second, withdraw });
  if (!(await mark(withdraw))) return;
  done(`${withdraw ? "No longer marked" : "Marked"} as no duplicate.`, async () => {
    if (await mark(!withdraw)) toast("Undone.");
  });
}

/** `share` is how much of the file's footage the keeper shows. */
export async function quarantine(member, keeper, share) {
  const [name, other] = [nameOf(member.path), nameOf(keeper.path)];
  const reviewed = member.verdict !== "redundant" || member.keeper !== keeper.path;
  if (reviewed) {
    const why = member.verdict === "keep" ? "It is a copy to keep" : "It needs your judgement";
    const doubts = [
      h("p", `${why}: ${member.reason}.`),
      share < 0.98 && h("p.strong", `Only ${Math.round(100 * share)}% of it is in ${other}.`),
      h("p.soft", `${other} stays. ${REVERSIBLE}`),
    ];
    if (!(await ask(`Quarantine ${name}?`, doubts, "Quarantine anyway"))) return;
  }
  const body = { paths: [member.path], keeper: keeper.path, reviewed };
  moved(await send(`Checking ${name} in full`, "quarantine", body));
}

export async function clean(gain) {
  const text = `Up to ${fileSize(gain)}, in all groups. Each file is first compared in full with
    the copy that stays. Files that need review are left alone. ${REVERSIBLE}`;
  if (!(await ask("Quarantine all redundant copies?", h("p", text), "Quarantine"))) return;
  moved(await send("Checking the copies in full", "clean"));
}

export async function restore(every = false) {
  const job = await send("Restoring", "undo", { every });
  if (job?.result.length) toast(`Restored ${counted(job.result.length, "file")}.`);
}

export async function undo() {
  if (busy) return;
  if (history.length) await history.pop()();
  else toast("Nothing to undo here. Earlier moves are under Quarantine.");
}
