// Step 1: how the file was read.

import { choices, control, filePicker, findings, fold, next, onward, problem } from "./parts.js";
import { store, uploadTo } from "./store.js";
import { counted, h, number } from "./view.js";

function preview({ preview, rows, columns }) {
  const kind = (column) => (column.type === "number" ? "n" : false);
  const heading = (column) => h("th", { scope: "col", class: kind(column) }, column.name, h("small", {}, column.type));
  const row = (_, place) => h("tr", {}, preview.map((column) => h("td", { class: kind(column) }, column.cells[place])));
  const part = `The first ${counted(preview[0].cells.length, "row")} of ${number(rows)}`;
  return h("figure", {},
    h("div", { class: "scroll preview", tabindex: 0, role: "group", "aria-label": "The first rows" },
      h("table", {}, h("thead", {}, h("tr", {}, preview.map(heading))), h("tbody", {}, preview[0].cells.map(row)))),
    h("figcaption", {}, part, preview.length < columns && `, and the first ${preview.length} columns`, "."));
}

export function table() {
  const { view, analysis } = store;
  const sheets = view.sheets ?? [];
  return [
    h("p", { class: "subtitle" },
      h("b", {}, analysis.files.table),
      view.preview && ` has ${counted(view.rows, "row")} and ${counted(view.columns, "column")}. `,
      view.preview && (analysis.source ?? "Check that the headings and the cells look right.")),
    problem(view.problem),
    view.problem && choices(h("div", { class: "line" }, filePicker("another", "Choose another file", (file) => uploadTo("table", file)))),
    (sheets.length > 1 || analysis.options.sheet) &&
      choices(h("div", { class: "controls" }, control("sheet", { choices: sheets, empty: "Let workup choose" }))),
    findings(view.findings),
    view.preview && preview(view),
    fold("reading", "If it looks wrong, or you have mended the file",
      choices(h("div", { class: "controls" },
        control("encoding", { empty: "Detect it" }),
        control("decimal", { empty: "Detect it" }),
        h("div", { class: "control" },
          h("b", {}, "A newer version of the file"),
          filePicker("replace", "Replace the table", (file) => uploadTo("table", file)),
          h("small", {}, "Your choices are kept."))))),
    onward(next("Next: the outcome", "outcome", !view.preview)),
  ];
}
