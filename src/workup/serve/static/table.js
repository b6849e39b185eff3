// A table of patients: scored by the server, shown in part, and saved whole.

import { ask, byId, fill, html, problem, save } from "./dom.js";

let turn = 0;

/** `open` takes one row's `who` and `values`. */
export function watchUploads(open) {
  byId("upload").addEventListener("change", () => score(open));
  // Or a file that was corrected and chosen again would not count as a change.
  byId("file").addEventListener("click", ({ target }) => (target.value = ""));
  byId("upload").addEventListener("submit", (event) => event.preventDefault());
  byId("blank").addEventListener("click", () => save("patients.csv", byId("blank").dataset.csv));
}

async function score(open) {
  const mine = ++turn;
  const [file] = byId("file").files;
  const say = (message) => mine === turn && fill(byId("progress"), message);
  fill(byId("scores"));
  if (!file) return say();
  const extension = file.name.match(/\.([a-z0-9]{1,12})$/i)?.[1] ?? "csv";
  byId("sheets").hidden = !/^(xls.?|ods)$/i.test(extension);
  const sheet = !byId("sheets").hidden && byId("sheet").value;
  const query = new URLSearchParams({ extension, ...(sheet && { sheet }) });
  try {
    if (file.size > byId("file").dataset.most) {
      throw new Error("This file is too large for the page. Split it, or use workup predict.");
    }
    say(html("p", { class: "note" }, "Scoring…"));
    // A copy, so that a row opened later is the row that was scored, whatever befalls the file.
    const content = new Blob([await file.arrayBuffer()]);
    const view = await ask(`page/table?${query}`, content);
    if (mine !== turn) return;
    const openRow = (row) =>
      ask(`page/table/row?${query}&row=${row}`, content).then(open, (error) => say(problem(error)));
    say(html("p", { class: "lead" }, `${file.name}: ${view.summary}`));
    fill(byId("scores"), scores(view, file.name.replace(/\.[^.]*$/, ""), openRow));
  } catch (error) {
    say(problem(error));
  }
}

function scores(view, name, openRow) {
  const number = html("input", { type: "number", min: 1, max: view.count, required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    openRow(number.valueAsNumber);
  };
  const download = {
    type: "button",
    class: "main",
    onclick: () => save(`${name}-risks.csv`, view.csv),
  };
  const head = ["Row", ...view.identifiers, "Risk", "Decision", "Warnings"];
  return [
    document.querySelector(".alarm")?.cloneNode(true),
    html(
      "ul",
      { class: "tally" },
      view.tally.map((each) => html("li", {}, html("b", {}, each.count), each.label)),
    ),
    html(
      "form",
      { class: "line", onsubmit },
      html("button", download, "Download the risks"),
      html("label", {}, "Row ", number),
      html("button", {}, "Open in the form"),
    ),
    html(
      "div",
      { class: "scroll", tabindex: 0, role: "region", "aria-label": "Risks" },
      html(
        "table",
        {},
        html(
          "thead",
          {},
          html(
            "tr",
            {},
            head.map((title) => html("th", { scope: "col" }, title)),
          ),
        ),
        html(
          "tbody",
          {},
          view.rows.map((row, k) => line(row, k + 1, openRow)),
        ),
      ),
    ),
    view.count > view.rows.length &&
      html(
        "p",
        { class: "note" },
        `These are the first ${view.rows.length} rows. The download has all.`,
      ),
  ];
}

function line(row, number, openRow) {
  const opener = {
    class: "link",
    "aria-label": `Open row ${number}`,
    onclick: () => openRow(number),
  };
  const cells = [
    html("button", opener, `${number}`),
    ...row.identifiers,
    row.risk?.text ?? "none",
    row.decision ?? "none",
    row.warnings,
  ];
  return html(
    "tr",
    { class: row.above ? "marked" : false },
    cells.map((cell) => html("td", {}, cell)),
  );
}
