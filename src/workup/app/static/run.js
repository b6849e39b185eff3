// Step 4: the last choices, and the run.

import { button, choices, control, copy, fold, label, next, onward, option, problem, tableSlot } from "./parts.js";
import { address, ask, isLocked, isSaved, isStale, isUnfinished, send, setOptions, store } from "./store.js";
import { counted, h } from "./view.js";

const EFFORTS = {
  quick: ["Quick", "For a first look"],
  standard: ["Standard", "More tests; a small table is split several times"],
  thorough: ["Thorough", "More repeats, and each model is tuned"],
};

function duration(seconds) {
  if (seconds < 55) return counted(Math.max(10, 5 * Math.round(seconds / 5)), "second");
  return seconds < 5400 ? counted(Math.round(seconds / 60), "minute") : counted(Math.round(seconds / 3600), "hour");
}

/** Costing a thorough run takes a moment, so the step does not wait for it. */
async function estimate() {
  const local = store.local;
  const wanted = () => JSON.stringify({ ...store.analysis?.options, effort: 0, file: store.analysis?.files.external });
  if (local.isCosting || local.costed === wanted() || isStale()) return;
  Object.assign(local, { isCosting: true, costed: wanted(), seconds: {} });
  for (const effort of Object.keys(EFFORTS)) {
    if (local !== store.local || local.costed !== wanted()) break;
    local.seconds[effort] = await ask("GET", address(`/seconds/${effort}`)).catch(() => null);
    store.render();
  }
  local.isCosting = false;
  store.render();
}

function efforts() {
  estimate();
  const { seconds = {} } = store.local;
  const time = (effort) => (seconds[effort] ? `Roughly ${duration(seconds[effort])}` : seconds[effort] === null ? "No estimate" : "Estimating…");
  const card = ([effort, [title, help]]) =>
    h("label", { class: "card" },
      h("input", { type: "radio", name: "effort", id: `effort-${effort}`, checked: effort === (option("effort") ?? "standard"), onchange: () => setOptions({ effort }) }),
      h("b", {}, title), h("span", {}, help), h("em", {}, time(effort)));
  return h("fieldset", { id: "effort" }, h("legend", {}, label("effort")), h("div", { class: "cards" }, Object.entries(EFFORTS).map(card)));
}

function settings() {
  const { controls } = store.about;
  const further = Object.keys(controls).filter((name) => controls[name].is_further);
  const changed = further.filter((name) => ![undefined, null, false].includes(option(name))).length;
  return [
    choices(
      efforts(),
      h("h2", {}, "Further evidence ", h("small", {}, "if you have it")),
      h("div", { class: "controls" },
        h("div", { class: "control" }, h("b", {}, label("external")), tableSlot("external", "external", true), h("small", {}, controls.external.help)),
        (store.view?.sheets?.length > 1 || option("external_sheet")) &&
          control("external_sheet", { choices: store.view?.sheets ?? [], empty: "Let workup choose" }),
        ["site", "time", "subgroup", "baseline"].map((name) => control(name)),
        store.analysis.files.external && control("differs"))),
    fold("further", ["More options", changed > 0 && ` (${changed} set)`],
      choices(h("div", { class: "controls" }, further.map((name) => control(name))))),
  ];
}

function verdict({ measure, figures: [value, low, high], key, holds, sentences }) {
  return h("div", { id: "verdict", class: holds ? "verdict" : "verdict none" },
    h("div", { class: "score" },
      h("span", {}, measure), h("strong", {}, value), h("span", {}, `95% interval ${low} to ${high}`), h("span", { class: "key" }, key)),
    h("div", { class: "words" }, sentences.map((text) => h("p", {}, text))));
}

/** How a job is getting on, with the way to cancel it, or else why it failed. */
export function progress(name, doing) {
  const job = store.analysis.jobs[name];
  if (!isUnfinished(job))
    return job?.problem && h("div", {}, problem(job.problem),
      job.frames && fold(`frames-${name}`, "Where it failed, for a bug report. It quotes no patient", h("pre", {}, job.frames)));
  const bar = ([title, added, done]) =>
    h("li", {}, h("span", {}, title), h("progress", { max: added || 1, value: done, "aria-label": title }),
      h("small", {}, done < added ? `${Math.floor((100 * done) / added)}%` : "done"));
  return h("div", { class: "working", id: `working-${name}` },
    h("div", { class: "line" },
      h("b", { role: "status" }, job.status === "waiting" ? "Waiting for other work to finish…" : doing),
      button("Cancel", () => send("DELETE", `/jobs/${name}`), { id: `cancel-${name}` })),
    h("ul", {}, job.work.map(bar)),
    // Not all of the work is counted, and bars that are all full would look like a job that hangs.
    job.work.every(([, added, done]) => done >= added) && h("progress", { "aria-label": doing }));
}

export function command() {
  const { command, folder } = store.analysis;
  return fold("repeat", "Repeat it from a terminal, with the same figures",
    h("pre", { id: "command", tabindex: 0 }, command),
    h("p", { class: "note" }, "The analysis is the folder ", h("code", {}, folder), ". Its subfolder private holds your patients’ data."));
}

export function run() {
  const { analysis } = store;
  const [view, job] = [store.view ?? {}, analysis.jobs.run];
  const start = async () => {
    if (!(await isSaved()) || !(await send("POST", "/jobs/run"))) return;
    document.getElementById("cancel-run")?.focus({ preventScroll: true });
    scrollTo(0, 0);
  };
  const size = view.patients && `${counted(view.patients, "patient")} and ${counted(view.predictors, "predictor")}.`;
  const toColumns = h("a", { href: `#/${analysis.id}/columns` }, `“${label("known")}”`);
  const starting = button(job ? "Go on with the analysis" : "Run the analysis", start, { id: "start", class: "main", disabled: Boolean(view.problem) && !isStale() });
  return [
    h("p", { class: "subtitle" }, size, isUnfinished(job) && " You can close this tab: the run goes on while workup is open."),
    h("div", { "aria-live": "polite" }, isUnfinished(job) && job.verdict && verdict(job.verdict)),
    progress("run", "Running…"),
    job?.status === "cancelled" && h("p", { class: "locked" }, "You stopped this run. Its finished fits are kept, so it can go on from there."),
    job?.status === "done" &&
      h("p", { class: "locked" }, "This analysis is finished, so its choices stay as they are. ", button("Copy with changes", () => copy(analysis.id, "run"))),
    problem(view.problem),
    !isLocked() && view.unconfirmed > 0 &&
      h("p", { class: "warning" }, `You have not confirmed ${counted(view.unconfirmed, "predictor")} under `, toColumns, ". The result will be stated with that condition."),
    h("div", {}, !isUnfinished(job) && settings()),
    command(),
    !isUnfinished(job) && onward(isLocked() ? next("Next: the report", "report") : starting),
  ];
}
