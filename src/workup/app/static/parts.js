// The pieces that several steps share: messages, and a control for each kind of option.

import { act, address, ask, go, isLocked, isStale, send, setOptions, store, uploadTo } from "./store.js";
import { h } from "./view.js";

export const option = (name) => store.analysis.options[name];
export const label = (name) => store.about.controls[name].label;
export const titled = ({ name, label }) => (label && label !== name ? `${label} [${name}]` : name);

export function setLocal(changes) {
  Object.assign(store.local, changes);
  store.render();
}

export const button = (text, onclick, props = {}) => h("button", { type: "button", onclick, ...props }, text);

/** Text, with a link to each control that it names. */
export const message = (pieces) =>
  pieces.map((piece) => {
    if (typeof piece === "string" || !store.route.id) return piece.text ?? piece;
    const to = new URLSearchParams({ control: piece.control, column: piece.column ?? "" });
    return h("a", { href: `#/${store.route.id}/${piece.step}?${to}` }, piece.text);
  });

export function problem(found) {
  const ways = (found?.ways ?? []).map((way) =>
    button(way.meaning, () => setOptions(way.options), { disabled: isLocked() }),
  );
  return (
    found &&
    h("div", { class: "problem", role: "alert" },
      h("p", {}, message(found.message)),
      ways.length > 0 && h("div", { class: "ways" }, ways))
  );
}

export function findings(found = []) {
  const list = (level, kind) =>
    h("ul", { class: kind }, found.filter((f) => f.level === level).map((f) => h("li", {}, message(f.message))));
  return h("div", { class: "findings" }, list("warning", "warnings"), list("note", "notes"));
}

export const refusalAt = (id) =>
  store.refusal?.at === id && h("small", { class: "refused", role: "alert" }, message(store.refusal.pieces));

/** A label, an input and its help. `make` is given the properties that tie them together. */
export function labelled(id, title, help, make) {
  const tied = { id, "aria-describedby": help ? `${id}-help` : undefined };
  return h("div", { class: "control" },
    h("label", { for: id }, title),
    make(tied),
    refusalAt(id),
    help && h("small", { id: `${id}-help` }, help));
}

export function tick(id, title, checked, onchange, help = "") {
  return h("div", { class: "control tick" },
    h("label", {}, h("input", { id, type: "checkbox", checked, onchange: (e) => onchange(e.target.checked) }), title),
    help && h("small", {}, help));
}

/** `choices` are pairs of a value and its text. */
export const select = (props, choices, value, onchange) =>
  h("select", { ...props, value: String(value ?? ""), onchange: (e) => onchange(e.target.value) },
    choices.map(([each, text]) => h("option", { value: String(each) }, text)));

export const textBox = (props, value, onchange) =>
  h("input", { type: "text", autocomplete: "off", ...props, value: String(value ?? ""), onchange: (e) => onchange(e.target.value.trim(), e.target) });

/** Removing one hands the focus to the control with this `id`. */
export function chips(id, values, onchange) {
  const remove = (value) => () => {
    document.getElementById(id).focus();
    onchange(values.filter((other) => other !== value));
  };
  const chip = (value) => h("li", {}, value, button("×", remove(value), { "aria-label": `Remove ${value}` }));
  return values.length > 0 && h("ul", { class: "chips" }, values.map(chip));
}

const CHOICE_TEXTS = { true: "Always", false: "Never", ".": "Point (1.5)", ",": "Comma (1,5)" };

/** The control of an option. `empty` is what it says while nothing is chosen. */
export function control(name, { choices, empty, among = () => true } = {}) {
  const about = store.about.controls[name];
  const value = option(name);
  const set = (given) => setOptions({ [name]: given === "" ? null : given });
  const names = () => (store.view?.names ?? []).filter(among).map((each) => [each.name, titled(each)]);
  const listed = () => (value ?? []).map(String);
  const add = (given) => given && set([...new Set([...listed(), given])]);
  const widgets = {
    text: (tied) => textBox(tied, value, set),
    number: (tied) =>
      textBox({ ...tied, inputmode: "decimal" }, value, (text) => set(text && Number.isFinite(+text) ? +text : text)),
    choice: (tied) => {
      const all = choices ?? about.choices;
      const pairs = all.map((each) => [each, (!choices && CHOICE_TEXTS[each]) || each]);
      return select(tied, [["", empty ?? "Default"], ...pairs], value, (text) => set(all.find((each) => String(each) === text) ?? ""));
    },
    column: (tied) => select(tied, [["", empty ?? "None"], ...names()], value, set),
    columns: (tied) => [adder(tied, names().filter(([each]) => !listed().includes(each)), add, !listed().length && empty), chips(name, listed(), set)],
    list: (tied) => [
      textBox({ ...tied, placeholder: empty ?? "Type one, and press Enter" }, "", (text, box) => {
        box.value = "";
        if (text) set([...new Set([...(value ?? []).map(String), text])]);
      }),
      chips(name, (value ?? []).map(String), set),
    ],
  };
  if (about.widget === "tick") return tick(name, about.label, value, set, about.help);
  return labelled(name, about.label, about.help, widgets[about.widget]);
}

/** An arrow key changes a closed list at once, so from the keyboard it takes Enter to add. */
function adder(tied, choices, add, empty) {
  const key = `adding ${tied.id}`;
  const commit = (value) => {
    store.local[key] = "";
    value ? add(value) : store.render();
  };
  const props = {
    ...tied,
    onpointerdown: () => (store.local.isTyping = false),
    onkeydown: (e) => (e.key === "Enter" ? commit(e.target.value) : (store.local.isTyping = true)),
    onblur: (e) => store.local[key] && commit(e.target.value),
  };
  const chosen = (value) => (store.local.isTyping ? setLocal({ [key]: value }) : commit(value));
  return select(props, [["", empty || "Add a column…"], ...choices], store.local[key], chosen);
}

/** A button that opens the system's dialog for a file. */
export function filePicker(id, text, onfile, kind = "") {
  const onchange = ({ target }) => {
    const [file] = target.files;
    target.value = "";
    if (file) onfile(file);
  };
  return h("label", { class: `button ${kind}` }, text, h("input", { id, type: "file", class: "unseen", onchange }));
}

export function tableSlot(slot, id, removable = false) {
  const name = store.analysis.files[slot];
  return h("div", { class: "slot" },
    filePicker(id, name ? "Choose another" : "Choose a table", (file) => uploadTo(slot, file)),
    name && h("span", {}, name),
    name && removable && button("Remove", () => send("DELETE", `/tables/${slot}`), { class: "link" }));
}

/** Nothing in it can be changed once the analysis has been started. */
export const choices = (...children) => h("fieldset", { class: "plain", disabled: isLocked() }, children);

/** Its state is the tab's, so that a link to a control within can open it. */
export function fold(id, title, ...children) {
  const ontoggle = (e) => (store.local[id] = e.target.open);
  return h("details", { id, open: Boolean(store.local[id]), ontoggle }, h("summary", {}, title), children);
}

/** A fold of controls, which starts open if one of them is set: no choice may act unseen. */
export function foldedControls(id, title, names, settings) {
  store.local[id] ??= names.some((name) => [option(name) ?? []].flat().some(Boolean));
  return fold(id, title, h("div", { class: "controls" }, names.map((name) => control(name, settings))));
}

export const onward = (main, aside = "") =>
  h("div", { class: "onward" }, main, h("span", { class: "note", role: "status" }, isStale() ? "Checking…" : aside));

export const next = (text, step, disabled = false) =>
  button(text, () => go(store.route.id, step), { id: "next", class: "main", disabled });

export function copy(id = store.route.id, step = "columns") {
  const path = `analyses/${encodeURIComponent(id)}/copy`;
  act(async () => go((await ask("POST", path)).id, step), { busy: "Copying…" });
}

export function histogram({ bars, type }, kind = "") {
  const [most, width] = [Math.max(...bars, 1), 96 / Math.max(bars.length, type === "category" ? 4 : 6)];
  const bar = (count, place) => {
    const height = count && Math.max(1, (28 * count) / most);
    return h("rect", { x: place * width, y: 28 - height, width: width - (type === "category" ? 2 : 0.6), height });
  };
  const props = { class: `histogram ${kind}`, viewBox: "0 0 96 28", preserveAspectRatio: "none", "aria-hidden": true };
  return h("svg", props, bars.map(bar));
}

export const download = (path, text, props = {}) => h("a", { href: address(path), download: true, ...props }, text);
