// A table of patients: scored by the server, shown in part, and saved whole.

import { ask, byId, fill, html, problem, save } from "./dom.js";

const { quantity } = document.body.dataset;

let turn = 0;
let chosen; // The file's name and a copy of it, so that a row opened later is the one scored.

/** The form can `open` one row, and `forget` it when another table takes the place of its own. */
export function watchUploads(form) {
  byId("file").addEventListener("change", () => score(form, choose));
  byId("sheet").addEventListener("change", () => score(form));
  // Or a file that was corrected and chosen again would not count as a change.
  byId("file").addEventListener("click", ({ target }) => (target.value = ""));
  byId("upload").addEventListener("submit", (event) => event.preventDefault());
  byId("blank").addEventListener("click", () => save("patients.csv", byId("blank").dataset.csv));
}

async function choose(isCurrent) {
  const [file] = byId("file").files;
  chosen = undefined;
  offerSheets([]);
  if (!file) return;
  if (file.size > byId("file").dataset.most) {
    throw new Error("This file is too large for the page. Split it, or use workup predict.");
  }
  const extension = file.name.match(/\.([a-z0-9]{1,12})$/i)?.[1] ?? "csv";
  const content = new Blob([await file.arrayBuffer()]);
  const isWorkbook = /^(xls.?|ods)$/i.test(extension);
  const sheets = isWorkbook ? await ask(`page/table/sheets?extension=${extension}`, content) : [];
  if (!isCurrent()) return;
  chosen = { name: file.name, extension, content };
  offerSheets(sheets);
}

function offerSheets(names) {
  const options = names.map((name) => html("option", { value: name }, name));
  fill(byId("sheet"), html("option", { value: "" }, "the likeliest"), options);
  byId("sheets").hidden = names.length < 2;
}

async function score(form, prepare) {
  const mine = ++turn;
  const isCurrent = () => mine === turn;
  const say = (...message) => isCurrent() && fill(byId("progress"), message);
  form.forget();
  fill(byId("scores"));
  say(html("p", { class: "note" }, "Scoring…"));
  try {
    await prepare?.(isCurrent);
    if (!isCurrent() || !chosen) return say();
    const { name, extension, content } = chosen;
    const sheet = byId("sheet").value;
    const query = new URLSearchParams({ extension, ...(sheet && { sheet }) });
    const view = await ask(`page/table?${query}`, content);
    if (!isCurrent()) return;
    const openRow = (row) =>
      ask(`page/table/row?${query}&row=${row}`, content).then(
        (found) => isCurrent() && form.open(found),
        (error) => say(problem(error)),
      );
    say(
      html("p", { class: "lead" }, `${name}${sheet && `, sheet ${sheet}`}: ${view.summary}`),
      view.notes.map((note) => html("p", { class: "warning" }, note)),
    );
    const stem = [name.replace(/\.[^.]*$/, ""), sheet].filter(Boolean).join("-");
    fill(byId("scores"), scores(view, stem, openRow));
  } catch (error) {
    // The server is never told the file's name, so it calls each one "upload".
    const message = error.message.replace(`upload.${chosen?.extension}`, () => chosen.name);
    say(problem({ message }));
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
    onclick: () => save(`${name}-${quantity}s.csv`, view.csv),
  };
  const head = ["Row", ...view.head];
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
      html("button", download, `Download the ${quantity}s`),
      html("label", {}, "Row ", number),
      html("button", {}, "Open in the form"),
    ),
    html(
      "div",
      { class: "scroll", tabindex: 0, role: "region", "aria-label": "The scored rows" },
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
  const cells = [html("button", opener, `${number}`), ...row.cells];
  return html(
    "tr",
    { class: row.above ? "marked" : false },
    cells.map((cell) => html("td", {}, cell)),
  );
}
