// Steps 5 and 6: the report with its downloads, and what the model is good for afterwards.

import { button, control, copy, download, foldedControls, label, next, onward, tableSlot } from "./parts.js";
import { command, progress } from "./run.js";
import { address, isSaved, isUnfinished, send, store } from "./store.js";
import { h } from "./view.js";

const newTab = (path, text, props = {}) => h("a", { href: address(path), target: "_blank", ...props }, text);

/** The frame grows with the report, so that there is one page to scroll. */
function fit({ target: frame }) {
  const page = frame.contentDocument.documentElement;
  page.style.overflowY = "hidden";
  const resize = () => (frame.style.height = `${page.offsetHeight}px`);
  new frame.contentWindow.ResizeObserver(() => requestAnimationFrame(resize)).observe(page);
  resize();
}

const card = (path, title, about) => download(path, [h("b", {}, title), h("span", {}, about)], { class: "card" });

const cards = (downloads, ...more) =>
  h("div", { class: "cards downloads", role: "group", "aria-label": "Downloads" },
    downloads.map(({ path, title, about }) => card(`/files/${path}`, title, about)), more);

export function report() {
  return [
    cards(store.analysis.downloads, card("/shareable.zip", "Everything", "A zip to share: it holds no patient’s row")),
    h("div", { class: "line" },
      newTab("/pages/report.html", "Open the report in its own tab, to print it"),
      button("Copy with changes", () => copy(), { class: "link" })),
    command(),
    h("iframe", { id: "report", title: "The report", src: address("/pages/report.html"), onload: fit }),
    onward(next("Next: use the model", "use")),
  ];
}

const starter = (kind, text, props) => button(text, async () => (await isSaved()) && send("POST", `/jobs/${kind}`), { class: "main", ...props });

function scoring() {
  const hasCalculator = store.analysis.downloads.some(({ path }) => path === "calculator.html");
  return h("section", {},
    h("h2", {}, label("use.score")),
    h("p", { class: "note" }, "Type in one patient or give a whole table, and see each prediction with its reasons."),
    h("div", { class: "line" },
      newTab("/score/", "Open the scoring page", { id: "use.score", class: "button main" }),
      hasCalculator && newTab("/pages/calculator.html", "Open the calculator", { class: "button" })),
    foldedControls("population", "If their values are refused as being in other units", ["use.differs"], { among: (each) => !each.is_category }));
}

function validating() {
  const { jobs, files } = store.analysis;
  const own = Object.entries(jobs).filter(([name]) => name.startsWith("validation"));
  const result = ([name, job]) =>
    job.status === "done" &&
    h("div", { class: "made", id: name },
      h("h3", {}, job.request.file, job.request.sheet && `, sheet ${job.request.sheet}`),
      job.sentences.map((text) => h("p", {}, text)),
      job.warnings.map((text) => h("p", { class: "warning" }, text)),
      h("div", { class: "line" },
        newTab(`/pages/${name}/report.html`, "Read its report"),
        job.request.update && newTab(`/${name}/score/`, "Score patients with the recalibrated model")),
      cards(job.downloads));
  return h("section", {},
    h("h2", {}, label("use.validate")),
    h("p", { class: "note" }, "Other patients whose outcomes are known, with the same columns. Any that the model was trained on are left out."),
    tableSlot("validation", "use.validate"),
    files.validation && h("div", { class: "controls" },
      store.view.sheets?.length > 1 && control("use.sheet", { choices: store.view.sheets, empty: "Let workup choose" }),
      control("use.subgroup", { among: (each) => !each.is_followup }), control("use.prevalence"), control("use.update")),
    files.validation && h("div", { class: "line" }, starter("validation", "Validate", { id: "validate", disabled: own.some(([, job]) => isUnfinished(job)) })),
    own.length > 0 && progress(own.at(-1)[0], "Validating…"),
    h("div", { "aria-live": "polite" }, own.toReversed().map(result)));
}

function synthesising() {
  const job = store.analysis.jobs.synthetic;
  const line = (text) => text && h(/^\S+$|^Privacy/.test(text) ? "h4" : "p", {}, text.trim());
  return h("section", {},
    h("h2", {}, label("use.synthesize")),
    h("p", { class: "note" }, "Made-up patients who resemble yours, to share in place of the real ones. It is made only if it passes a test of privacy."),
    foldedControls("generating", "Options", ["use.generator", "use.rows", "use.seed", "use.allow_disclosure"]),
    h("div", { class: "line" }, starter("synthetic", "Make the table", { id: "use.synthesize", disabled: isUnfinished(job) })),
    progress("synthetic", "Making it, and testing its privacy…"),
    h("div", { "aria-live": "polite" }, job?.status === "done" &&
      h("div", { class: "made", id: "synthetic" }, job.sentences.map(line),
        h("div", { class: "line" }, download("/synthetic.csv", "Download the synthetic table", { class: "button" })))));
}

export function use() {
  const { headline, holds } = store.analysis;
  return [
    h("p", { class: holds ? "subtitle" : "warning" }, `${headline}. For research: this is not a medical device.`),
    scoring(),
    validating(),
    synthesising(),
  ];
}
