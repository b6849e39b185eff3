// The first page: a new analysis, or an earlier one.

import { button, copy, filePicker, setLocal } from "./parts.js";
import { act, ask, go, store, upload } from "./store.js";
import { h } from "./view.js";

const EXAMPLES = {
  classes: ["Yes or no", "Is a breast tumour malignant?"],
  time: ["Time to an event", "Who relapses within five years?"],
  number: ["A number", "How far will diabetes progress?"],
  ordered: ["Ordered classes", "How disabled after a stroke?"],
};
const STATES = {
  draft: "Not run yet",
  waiting: "Waiting its turn",
  running: "Running",
  cancelled: "Stopped",
  failed: "Failed",
};

export const start = (file) =>
  act(async () => go((await upload("analyses/table", file)).id, "table"), { busy: `Reading ${file.name}…` });

function example(kind) {
  const [title, question] = EXAMPLES[kind] ?? [kind, ""];
  const open = () => act(async () => go((await ask("POST", `analyses/example/${kind}`)).id, "table"));
  return button([h("b", {}, title), h("span", {}, question)], open, { id: `example-${kind}`, class: "card" });
}

function row({ id, title, created, target, status, headline, holds }) {
  const step = { done: "report", draft: target ? "columns" : "table" }[status] ?? "run";
  const when = new Date(created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const asking = (deleting) => () => {
    setLocal({ deleting });
    document.getElementById(`${deleting ? "keep" : "delete"}-${id}`).focus();
  };
  const remove = () => {
    document.getElementById("earlier").focus();
    act(() => ask("DELETE", `analyses/${encodeURIComponent(id)}`));
  };
  const link = (text, onclick, props) => button(text, onclick, { class: "link", "aria-label": `${text}: ${title}`, ...props });
  return h("li", { id: `analysis-${id}` },
    h("div", {},
      h("a", { href: `#/${id}/${step}` }, title),
      h("small", {}, target && `Predicts ${target} · `, when)),
    h("span", { class: `state ${holds === false ? "failed" : status}` }, status === "done" ? headline : STATES[status]),
    h("div", { class: "tools" },
      link("Copy with changes", () => copy(id, target ? "columns" : "table")),
      link("Delete", asking(id), { id: `delete-${id}` })),
    store.local.deleting === id &&
      h("p", { class: "sure", role: "alert" },
        h("span", {}, "Delete its results and workup’s copy of the table for good? Your own file is not touched."),
        button("Delete for good", remove, { class: "danger" }),
        button("Keep it", asking(null), { id: `keep-${id}` })));
}

export function home() {
  const analyses = store.analyses ?? [];
  return h("div", { id: "home" },
    h("h1", { id: "heading", tabindex: -1 }, "From a table of patients to a prediction model"),
    h("p", { class: "subtitle" }, "workup compares the models fairly, says how good the best one really is, and writes the report. Your data never leave this computer."),
    h("div", { class: "drop" },
      h("p", {}, h("b", {}, "Drop your table here")),
      filePicker("new-table", "Choose a file", start, "main"),
      h("p", { class: "note" }, "Excel, CSV, SPSS, Stata, SAS, REDCap, Parquet or ARFF, with a row for each patient")),
    h("h2", {}, "Or try an example"),
    h("div", { class: "cards" }, store.about.examples.map(example)),
    h("h2", { id: "earlier", tabindex: -1 }, "Your analyses"),
    analyses.length > 0
      ? h("ul", { class: "analyses" }, analyses.map(row))
      : h("p", { class: "note" }, store.analyses && "None yet. Each is saved as you go."),
    h("footer", {}, "Kept in ", h("code", {}, store.about.folder), ". For research: this is not a medical device."));
}
