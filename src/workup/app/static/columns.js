// Step 3: the data dictionary. Only one page of its rows is ever drawn.

import { eligibility } from "./eligibility.js";
import { button, choices, download, filePicker, findings, fold, histogram, label, labelled, message, next, onward, option, problem, select, setLocal, textBox, tick } from "./parts.js";
import { caughtUp, go, isLocked, isSaved, isStale, send, setColumns, setOptions, store, uploadTo } from "./store.js";
import { counted, h, number } from "./view.js";

const PAGE = 40;
const ROLES = {
  predictor: "Predictor",
  later: "Known only later",
  identifier: "Identifier",
  unused: "Not used",
  "follow-up": "Follow-up time",
  outcome: "Outcome",
};
const TEXTS = {
  label: ["labels", "Its name in the report."],
  unit: ["units", "Such as mmHg."],
  values: ["ordinal", "As in 1 = Male | 2 = Female, or none | mild | severe."],
  missing: ["missing", "As in 0 | 997 to 999. Write (none) if every value is real."],
};
const FILTERS = {
  all: ["All columns", () => true],
  ticked: ["Ticked", (column) => column.role === "predictor"],
  unticked: ["Not ticked", (column) => column.role !== "predictor"],
  warned: ["With a warning", (column) => column.warnings.length > 0],
  gaps: ["With gaps", (column) => column.sketch?.gaps > 0],
};

/** With what the user has just changed, which the server has yet to read the table by. */
function current() {
  const claimed = ["target", "followup", "group", "site", "time", "baseline"].flatMap((name) => option(name) ?? []);
  const warnings = new Map();
  for (const finding of store.view.findings ?? [])
    for (const name of finding.level === "warning" ? finding.columns : [])
      warnings.set(name, [...(warnings.get(name) ?? []), finding]);
  // While a choice cannot be followed the server proposes nothing, so its last proposals stand in.
  const { columns = [], problem } = store.view;
  if (!problem) store.local.proposed = new Map(columns.map((column) => [column.name, column]));
  const last = (column) => problem && store.local.proposed?.get(column.name);
  const said = (column) => Object.fromEntries(Object.entries(column).filter(([, value]) => value));
  return columns.map((column, place) => ({
    ...column,
    ...(last(column) && { ...last(column), ...said(column) }),
    ...store.edits.get(column.name),
    place,
    warnings: warnings.get(column.name) ?? [],
    isFixed: ["outcome", "follow-up"].includes(column.role) || claimed.includes(column.name),
  }));
}

/** Brings a column's control onto the page, and gives its id. */
export function revealColumn(control, name) {
  const all = current();
  const isOfAColumn = ["known", "type", "keep", "indicator", ...Object.keys(TEXTS)].includes(control);
  if (!isOfAColumn) return control;
  const column = all.find((each) => each.name === name);
  if (!column) return "find";
  Object.assign(store.local, { find: "", filter: "all", page: Math.floor(column.place / PAGE) });
  if (control !== "known") store.local.open = name;
  return `${control}-${column.place}`;
}

const setKnown = (columns, isKnown) =>
  setColumns(columns.map(({ name }) => [name, { role: isKnown ? "predictor" : "later" }]));

function editor(column) {
  const id = (name) => `${name}-${column.place}`;
  const set = (name, more) => (value) => setColumns([[column.name, { [name]: value, ...more?.(value) }]], id(name));
  const roles = Object.entries(ROLES).filter(([role]) => role === column.role || !["outcome", "follow-up"].includes(role));
  const types = store.about.types.map((type) => [type, type]);
  const inOrder = (type) => type === "ordered" && { values: column.values };
  const text = ([name, [control, help]]) =>
    labelled(id(name), label(control), help, (tied) => textBox(tied, column[name], set(name)));
  const flag = (name, help) => {
    const others = (option(name) ?? []).filter((other) => other !== column.name);
    const toggle = (isOn) => setOptions({ [name]: isOn ? [...others, column.name] : others });
    return tick(id(name), label(name), option(name)?.includes(column.name), toggle, help);
  };
  return h("div", { class: "editor", id: id("editor") },
    h("ul", { class: "warnings" }, column.warnings.map((finding) => h("li", {}, message(finding.message)))),
    choices(h("div", { class: "controls" },
      labelled(id("role"), "Role", column.isFixed && "Another of your choices gives it this role.", (tied) =>
        select({ ...tied, disabled: column.isFixed }, [["", "Let workup choose"], ...roles], column.role, set("role"))),
      labelled(id("type"), "Type", "", (tied) => select(tied, [["", "Let workup choose"], ...types], column.type, set("type", inOrder))),
      Object.entries(TEXTS).map(text),
      flag("keep", "Whatever the checks say of it or of its values."),
      !column.isFixed && flag("indicator", "Whether it was measured at all becomes a predictor."))));
}

function reason(column) {
  if (store.edits.get(column.name)?.role) return "your choice";
  if (column.is_stated && column.role === "predictor") return "confirmed by you";
  if (column.is_stated && ["known later", "unused"].includes(column.reason)) return "your choice";
  if (column.reason === "reserved") return "it is the site, the date of entry or an existing score";
  if (["identifier", "follow up time"].includes(column.reason)) return store.about.roles[column.role];
  return column.reason || (column.role === "predictor" && !column.warnings.length && "no check speaks against it");
}

function absent({ name, place }) {
  const empty = Object.fromEntries(["role", "type", ...Object.keys(TEXTS)].map((heading) => [heading, ""]));
  return h("li", { id: `column-${place}`, class: "absent" },
    h("span", {}, h("b", {}, name), " is no column of the file."),
    button("Remove this row", () => setColumns([[name, empty]]), { class: "link", disabled: isLocked() }));
}

function row(column) {
  if (!column.sketch) return absent(column);
  const { name, place, sketch, role } = column;
  const isOpen = store.local.open === name;
  const share = (100 * sketch.gaps) / sketch.rows;
  const gaps = sketch.gaps ? `${share < 1 ? "under 1" : Math.min(Math.round(share), sketch.gaps < sketch.rows ? 99 : 100)}% gaps` : "no gaps";
  const onchange = (e) => setKnown([column], e.target.checked);
  const toggle = () => setLocal({ open: isOpen ? null : name });
  return h("li", { id: `column-${place}`, class: role === "predictor" || column.isFixed ? false : "aside" },
    h("label", { class: "name" },
      h("input", { id: `known-${place}`, type: "checkbox", checked: role === "predictor", disabled: column.isFixed || isLocked(), onchange, "aria-label": `${name} is known when you predict` }),
      h("span", {}, h("b", {}, column.label || name),
        h("small", {}, [column.label && name, column.type || sketch.type, column.unit].filter(Boolean).join(" · ")))),
    h("div", { class: "drawn" }, histogram(sketch), h("small", { title: sketch.caption }, sketch.caption)),
    h("span", { class: share >= 20 ? "gaps many" : "gaps", title: counted(sketch.gaps, "gap") }, gaps),
    h("div", { class: "why" }, h("span", {}, ROLES[role] ?? "Undecided"), h("small", {}, reason(column)),
      column.warnings.length > 0 && h("small", { class: "warned" }, counted(column.warnings.length, "warning"))),
    button(isOpen ? "Close" : "Edit", toggle, { id: `edit-${place}`, class: "link", "aria-expanded": isOpen, "aria-label": `Edit ${name}` }),
    isOpen && editor(column));
}

function pager(page, count) {
  const turn = (text, to) =>
    button(text, () => {
      setLocal({ page: to });
      document.querySelector(".dictionary input:enabled")?.focus();
    }, { disabled: to < 0 || to * PAGE >= count });
  const shown = `${number(page * PAGE + 1)} to ${number(Math.min(count, (page + 1) * PAGE))} of ${number(count)}`;
  return count > PAGE && h("div", { class: "line pager" }, turn("Previous", page - 1), h("span", {}, shown), turn("Next", page + 1));
}

function dictionary(all) {
  const { find = "", filter = "all" } = store.local;
  const matches = ({ name, label }) => `${name}\n${label}`.toLowerCase().includes(find.trim().toLowerCase());
  const found = all.filter(FILTERS[filter][1]).filter(matches);
  const page = Math.max(0, Math.min(store.local.page ?? 0, Math.ceil(found.length / PAGE) - 1));
  const free = found.filter((column) => !column.isFixed);
  const [ticked, unticked] = [true, false].map((is) => free.filter(({ role }) => (role === "predictor") === is));
  const filters = Object.entries(FILTERS).map(([name, [text, test]]) => [name, `${text} (${number(all.filter(test).length)})`]);
  // No button ticks all of a table at once, since that would let in its identifiers and leaks.
  const undone = unticked.filter((column) => find.trim() || reason(column) === "your choice");
  const bulk = (text, columns, isKnown) =>
    button(`${text} these ${number(columns.length)}`, () => setKnown(columns, isKnown), { class: "link", hidden: columns.length < 2 || isLocked() });
  return h("div", {},
    h("div", { class: "line sift" },
      h("input", { id: "find", type: "search", placeholder: "Find a column", "aria-label": "Find a column", value: find, oninput: (e) => setLocal({ find: e.target.value, page: 0 }) }),
      select({ id: "filter", "aria-label": "Show" }, filters, filter, (filter) => setLocal({ filter, page: 0 })),
      bulk("Tick", undone.filter(({ role }) => role !== "identifier"), true),
      bulk("Untick", ticked, false)),
    h("div", { class: "captions", "aria-hidden": true }, [label("known"), "Values", "Gaps", "Role, and why"].map((text) => h("span", {}, text))),
    h("ul", { class: "dictionary" }, found.slice(page * PAGE, (page + 1) * PAGE).map(row)),
    !found.length && h("p", { class: "note" }, "No column matches."),
    pager(page, found.length));
}

function oddCells({ odd_cells: cells = [], odd_count: count }) {
  const line = (tag) => (texts) => h("tr", {}, texts.map((text) => h(tag, {}, text)));
  return count > 0 && fold("odd_cells", `${label("odd_cells")} (${number(count)})`,
    h("div", { class: "scroll tall", tabindex: 0 },
      h("table", {}, h("thead", {}, line("th")(["Row", "Column", "Cell", "Problem"])), h("tbody", {}, cells.map(line("td"))))),
    h("p", { class: "note" }, count > cells.length && `These are the first ${cells.length}. `, "Mend them in your own file, then replace the table in step 1."));
}

function exchange() {
  const reset = () => {
    setLocal({ isResetting: false });
    send("DELETE", "/tables/dictionary");
  };
  return fold("exchange", "Edit the dictionary in Excel, or bring your own",
    h("p", { class: "note" }, "An imported dictionary, workup’s or REDCap’s, takes the place of your changes here. Each predictor in it counts as confirmed."),
    choices(h("div", { class: "line" },
      !store.view.problem && download("/dictionary.xlsx", label("write_dictionary"), { id: "write_dictionary", class: "button" }),
      filePicker("dictionary", label("dictionary"), (file) => uploadTo("dictionary", file)),
      store.local.isResetting
        ? button("Yes, take them all back", reset, { class: "danger" })
        : button("Take back my changes", () => setLocal({ isResetting: true }), { class: "link" }))));
}

/** Unticking one column can make the checks set aside another, which must not be confirmed unseen. */
async function confirm(seen) {
  if (!(await isSaved()) || !(await caughtUp()) || store.view.problem) return;
  const ticked = current().filter(({ role }) => role === "predictor");
  if (ticked.map(({ place }) => place).join() !== seen.map(({ place }) => place).join()) {
    store.refusal = { pieces: ["Your last change has changed other ticks too. Look through them, and press the button again."] };
    return store.render();
  }
  // What is unticked is stated too: a check may have set it aside for a column that is now confirmed.
  const roles = current().filter(({ isFixed }) => !isFixed).map(({ name, role, reason }) => [name, { role, reason }]);
  if (await setColumns(roles)) go(store.route.id, "run");
}

export function columns() {
  const [{ view }, all] = [store, current()];
  const ticked = all.filter(({ role }) => role === "predictor");
  const of = (level) => (view.findings ?? []).filter((finding) => finding.level === level);
  const text = ["The ticked are", "This one is"][ticked.length] ?? `These ${number(ticked.length)} are`;
  return [
    h("p", { class: "subtitle" }, "Picture the moment at which you would use the model. Untick whatever you would not know yet, such as a later test, a treatment or the length of stay. No check can tell this for you."),
    problem(view.problem),
    findings(of("warning")),
    dictionary(all),
    eligibility(all),
    of("note").length > 0 && fold("notes", `How the table was read (${counted(of("note").length, "note")})`, findings(of("note"))),
    oddCells(view),
    exchange(),
    onward(
      isLocked()
        ? next("Next: the run", "run")
        : button(`${text} known when I predict`, () => confirm(ticked), { id: "next", class: "main", disabled: !ticked.length || (Boolean(view.problem) && !isStale()) }),
      view.problem ? message(view.problem.message) : `${counted(view.patients, "patient")} will be analysed.`),
  ];
}
