// Step 2: the outcome. Until the user chooses, each control shows what workup has inferred.

import { button, choices, control, findings, histogram, label, labelled, next, onward, option, problem, select, setLocal, textBox, titled } from "./parts.js";
import { isStale, setColumns, setOptions, store } from "./store.js";
import { counted, h, number } from "./view.js";

const KINDS = {
  classes: ["Classes", "Yes or no, or one of several diagnoses"],
  time: ["Time to an event", "Follow-up differs between patients"],
  number: ["Number", "A measurement, such as eGFR"],
  ordered: ["Ordered", "Grades, such as mild to severe"],
};
const STATES = ["censored", "positive", "competing"]; // In the order of the levels of a status.
const UNITS = ["hours", "days", "weeks", "months", "years"];
const TYPED = "\n"; // No column has this name.

function target() {
  const [names, value] = [store.view.names ?? [], option("target") ?? ""];
  const set = (target) => setOptions({ target });
  const typed = value && !names.some(({ name }) => name === value) ? [[value, value]] : [];
  const all = [["", "Choose a column…"], ...typed, ...names.map((each) => [each.name, titled(each)]), [TYPED, "Another name…"]];
  const chosen = (name) => {
    setLocal({ isTyped: name === TYPED, followup: null });
    if (name !== TYPED) set(name);
  };
  return h("div", { class: "controls" },
    labelled("target", label("target"), "", (tied) => select(tied, all, store.local.isTyped ? TYPED : value, chosen)),
    store.local.isTyped &&
      labelled("typed", "Its name", "A test in a long table, or a REDCap field at one event, such as died@day_90.", (tied) => textBox(tied, value, set)));
}

function kinds(kind) {
  const card = ([value, [title, help]]) =>
    h("label", { class: "card" },
      h("input", { type: "radio", name: "kind", id: `kind-${value}`, checked: value === kind, onchange: () => setOptions({ outcome_kind: value }) }),
      h("b", {}, title), h("span", {}, help));
  const infer = button("Let workup infer it", () => setOptions({ outcome_kind: null }), { class: "link" });
  return h("fieldset", { id: "outcome_kind" },
    h("legend", {}, label("outcome_kind"), h("small", {}, option("outcome_kind") ? infer : store.view.read && "As workup reads it")),
    h("div", { class: "cards" }, Object.entries(KINDS).map(card)));
}

/** A row for each value, with `cells` under the further `headings`. */
function valueTable(values, headings, cells, help) {
  const most = Math.max(...values.map(({ rows }) => rows));
  const row = (each, place) =>
    h("tr", {},
      h("th", { scope: "row" }, each.name === each.value ? each.value : `${each.name} (${each.value})`),
      h("td", { class: "n" }, number(each.rows)),
      h("td", { class: "share" }, h("progress", { max: most, value: each.rows, "aria-hidden": true })),
      cells(each, place).map((cell) => h("td", { class: "pick" }, cell)));
  return h("div", { class: "values" },
    h("p", { class: "note" }, help),
    h("table", {},
      h("thead", {}, h("tr", {},
        h("th", { scope: "col" }, "Value"), h("th", { scope: "col", class: "n" }, "Rows"), h("td", { class: "share" }),
        headings.map((text) => h("th", { scope: "col", class: "pick" }, text)))),
      h("tbody", {}, values.map(row))));
}

const names = (name, each) => (option(name) ?? []).some((given) => [each.value, each.name].includes(String(given)));

function classes({ values, event }) {
  const isChosen = (each) => (option("positive")?.length ? names("positive", each) : Boolean(event) && each.level === 1);
  const toggle = (each) => (e) =>
    setOptions({ positive: values.filter((v) => (v === each ? e.target.checked : isChosen(v))).map((v) => v.value) });
  const pick = (each) => (e) => (values.length === 2 ? setOptions({ positive: [each.value] }) : toggle(each)(e));
  const box = (each, place) => [
    h("input", { id: place ? undefined : "positive", name: "positive", type: values.length === 2 ? "radio" : "checkbox", checked: isChosen(each), onchange: pick(each), "aria-label": `${each.name}: of interest` }),
  ];
  const help = values.length === 2 ? "Choose the value whose risk you want." : "Tick the values whose risk you want, taken together. With none ticked, each value gets a risk of its own.";
  return valueTable(values, [label("positive")], box, help);
}

function times({ values, read }) {
  const state = (each) => STATES.find((name) => names(name, each)) ?? (read?.kind === "time" ? STATES[each.level] : undefined);
  const pick = (each, chosen) => () => {
    const holding = (name) => values.filter((v) => (v === each ? chosen : state(v)) === name).map((v) => v.value);
    setOptions(Object.fromEntries(STATES.map((name) => [name, holding(name)])));
  };
  const order = ["positive", "competing", "censored"];
  const radios = (each, place) =>
    order.map((name) =>
      h("input", { id: place ? undefined : name, type: "radio", name: `state-${place}`, checked: state(each) === name, onchange: pick(each, name), "aria-label": `${each.name}: ${label(name).toLowerCase()}` }));
  const help = "Say how each value ends the follow-up. A competing event rules yours out, as death from another cause does. Censored means no event so far.";
  return valueTable(values, order.map(label), radios, help);
}

function grades(view) {
  const values = view.values.filter(({ level }) => !view.read || level >= 0).sort((a, b) => a.level - b.level);
  const state = (order) => {
    const text = order.map(({ value, name }) => (value === name ? value : `${value} = ${name}`)).join(" | ");
    setColumns([[option("target"), { type: "ordered", values: text }]]);
  };
  const raise = (place) => () => state(values.with(place - 1, values[place]).with(place, values[place - 1]));
  const move = (each, place) => [place > 0 && button("Move up", raise(place), { class: "link", "aria-label": `Move ${each.name} up` })];
  const keep = view.problem && button("This order is right", () => state(values));
  return h("div", {}, valueTable(values, ["Order"], move, "From the lowest to the highest."), keep);
}

/** While a choice cannot be followed the server infers nothing, so its last column stands in. */
function followUp({ read, names }, horizon) {
  const found = (store.local.followup = read?.followup ?? store.local.followup);
  const chosen = option("followup")?.length ? option("followup") : (found ?? []);
  const column = chosen.length === 1 && names.find(({ name }) => name === chosen[0]);
  const unit = store.edits.get(column?.name)?.unit ?? column?.unit;
  const units = [["", "Not stated"], ...[...new Set([...UNITS, unit])].filter(Boolean).map((each) => [each, each])];
  const set = (unit) => setColumns([[column.name, { unit }]], "followup-unit");
  return h("div", { class: "controls" },
    control("followup", { empty: found?.length && `Found: ${found.join(" to ")}` }),
    column && labelled("followup-unit", "Its unit", "Needed for a horizon such as 5y, unless the table gives it.", (tied) => select(tied, units, unit, set)),
    control("horizon", { empty: horizon }));
}

const spread = ({ sketch }) =>
  h("figure", { class: "spread" }, histogram(sketch, "large"),
    h("figcaption", {}, sketch.caption, sketch.gaps > 0 && `, with ${counted(sketch.gaps, "gap")}`));

export function outcome() {
  const { view } = store;
  const isTimed = ["followup", "competing", "horizon"].some((name) => option(name)?.length);
  const hasWays = view.problem?.ways?.length > 0;
  const guess = isTimed ? "time" : view.values && !hasWays && "classes";
  const kind = option("outcome_kind") ?? view.read?.kind ?? guess;
  const table = view.values && { classes, time: times, ordered: grades }[kind];
  const summary = view.read && `${counted(view.patients, "patient")} with an outcome${view.event ? `. To predict: ${view.event}` : ""}.`;
  const horizon = view.read?.horizon && !option("horizon")?.length ? `${view.read.horizon}, unless you give another` : "Such as 5y, and press Enter";
  return [
    choices(
      target(),
      hasWays && problem(view.problem),
      view.sketch && kinds(kind),
      view.sketch && kind === "time" && followUp(view, horizon),
      view.sketch && (table ? table(view) : !hasWays && spread(view))),
    !hasWays && problem(view.problem),
    findings(view.findings),
    onward(next("Next: the columns", "columns", !option("target") || (!view.read && !isStale())), summary),
  ];
}
