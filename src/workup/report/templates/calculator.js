
"use strict";
// The model: every limit and sentence, and then its equation. A gap is NaN.
const model = {{ stored }};
{{ equation|safe }}

const { exp, log: ln, min, max, asinh } = Math;
const given = (value, otherwise) => (Number.isNaN(value) ? otherwise : value);
const equals = (value, level) => (Number.isNaN(value) ? NaN : Number(value === level));
const argmax = (...values) => values.indexOf(max(...values));

const byId = (id) => document.getElementById(id);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const say = (sentence, words) => sentence.replace(/\{(name|cell|usual)\}/g, (_, key) => words[key]);
const lookUp = (zones, value) =>
  zones.find(([sign, bound]) => !sign || value < bound || (sign === "<=" && value === bound))[2];
const plain = (unit = "") => unit.toLowerCase().replace(/\s|°/g, "").replace(/^(µ|μ|mc)/, "u");

function names(fields) {
  const all = fields.map((field) => field.name);
  if (all.length > 8) all.splice(7, Infinity, `${(all.length - 7).toLocaleString("en")} more`);
  const last = all.pop();
  return all.length ? `${all.join(", ")} and ${last}` : last;
}

function written(value) {
  const format = lookUp(model.formats, value);
  return typeof format === "string" ? format : value.toLocaleString("en", format).replace("-", "−");
}

// From what was typed: its `value`, and the `form` in which it was given or else a `fault`.
function typed(field, text, chosenUnit) {
  if (field.zeros?.includes(text.toLowerCase())) return { value: 0 };
  if (!/\d/.test(text)) return { fault: [model.says.text, false] };
  const parts = /^([<>]?)=?\s*([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d{1,2})?)\s*(.*)$/i.exec(
    text.replace("−", "-").replace("≤", "<").replace("≥", ">"),
  );
  const [, side, digits, suffix] = parts ?? [];
  const unit = plain(suffix || chosenUnit);
  const line = field.units?.find(([name]) => plain(name) === unit)?.[1];
  if (!parts || (unit && !line && unit !== plain(field.unit))) {
    return { fault: [model.says.unreadable, true] };
  }
  if (side && !field.limits?.[side]) return { fault: [model.says.limit, true] };
  const readings = [Number(digits.replace(",", "."))];
  // 1,234 is read with the decimal mark of training, unless only the other reading fits.
  if (/^[-+]?[1-9]\d{0,2}[.,]\d{3}$/.test(digits) && (field.comma || digits.includes(","))) {
    const isDecimal = digits.includes(",") === Boolean(field.comma);
    readings.splice(Number(isDecimal), 0, Number(digits.replace(/[.,]/, "")));
  }
  if (field.gaps?.some(([low, high]) => low <= readings[0] && readings[0] <= high)) return {};
  const values = readings.map((reading) => {
    const value = reading * (side ? field.limits[side] : 1);
    if (!line) return value;
    const exact = line.zero + line.step * value;
    return Number(line.digits ? exact.toPrecision(line.digits) : exact.toFixed(line.decimals));
  });
  const value = values.find((v) => field.seen[0] <= v && v <= field.seen[1]) ?? values[0];
  return { value, form: side || (line && "stated"), isEchoed: value !== Number(digits.replace(",", ".")) };
}

function read(field) {
  const { input, chooser: unit } = field, text = input.value.trim();
  let found = {};
  if (input.options) found.value = field.tick ? input.selectedIndex : text ? input.selectedIndex - 1 : NaN;
  else if (input.type === "date") found.value = input.valueAsNumber / 86400000;
  else if (text) found = typed(field, text, unit?.value);
  const { value = NaN, form, fault, isEchoed } = found, isGap = Number.isNaN(value);
  const caution = isGap || !field.zones ? 0 : lookUp(field.zones[form || "bare"], value);
  const [sentence, refuses] = fault ?? model.cautions[caution];
  const cell = unit?.selectedIndex && /\d$/.test(text) ? `${text} ${unit.value}` : text;
  return {
    field, value, refuses,
    isEntered: !isGap && text !== "",
    isBlank: isGap && !fault,
    warning: say(sentence, { name: field.name, usual: field.usual, cell: cell.slice(0, 60) }),
    barred: isGap ? [] : (field.barred ?? []).map((zones) => lookUp(zones, value)),
    echo: isEchoed ? `Read as ${value} ${field.unit ?? ""}` : "",
  };
}

// The squared Mahalanobis distance over the measured values, by elimination.
function distance(z) {
  const rows = model.covariation.correlation.map((row, i) => [...row, z[i]]);
  const measured = [...z.keys()].filter((i) => !Number.isNaN(z[i]));
  return sum(measured.map((i) => {
    for (const j of measured.filter((later) => later > i)) {
      rows[j] = rows[j].map((cell, k) => cell - (rows[j][i] / rows[i][i]) * rows[i][k]);
    }
    return rows[i].at(-1) ** 2 / rows[i][i];
  }));
}

// The blanks to ask for, if they hold too much of what the model relies on.
function toMeasure(cells) {
  const blanks = cells.filter((cell) => Number.isNaN(cell.value)).map((cell) => cell.field);
  let left = sum(blanks.map((field) => field.share));
  if (left <= model.blanks.most) return [];
  blanks.sort((a, b) => b.share - a.share);
  return blanks.slice(0, 1 + blanks.findIndex((field) => (left -= field.share) <= model.blanks.left));
}

function predict(cells) {
  const warnings = [...cells.flatMap((cell) => cell.barred), ...cells.map((cell) => cell.warning)];
  if (cells.some((cell) => cell.refuses)) return { state: "refused", warnings };
  if (!model.scoresEmpty && !cells.some((cell) => cell.isEntered)) {
    if (!warnings.some(Boolean)) return { state: "empty", warnings };
    return { state: "refused", warnings: [model.says.empty, ...warnings] };
  }
  const { results, decision, z } = equation(cells.map((cell) => cell.value));
  if (!results.every(Number.isFinite)) return { state: "broken", warnings };
  if (distance(z) > model.covariation.limit) warnings.push(model.says.unlike);
  const blanks = cells.filter((cell) => cell.isBlank).map((cell) => cell.field);
  if (blanks.length) warnings.push(say(model.says.gaps, { name: names(blanks) }));
  const needed = toMeasure(cells);
  if (!needed.length) return { state: "decided", results, decision, warnings };
  warnings.unshift(say(model.says.few, { name: names(needed) }));
  return { state: "undecided", results, warnings };
}

// Text is only ever set as text, and only when it changes, so that a screen reader says it once.
function put(element, text = "", value = undefined) {
  if (element.textContent !== text) element.textContent = text;
  if (value === undefined) delete element.dataset.value;
  else element.dataset.value = value;
}

function show({ state, results, decision, warnings }) {
  const leading = results ? argmax(...model.headlines.map(([k]) => results[k])) : 0;
  const [place, subject] = model.headlines[leading], [label, verdict] = model.decisions[decision] ?? [];
  const risk = results?.[place], text = results && written(risk);
  document.body.dataset.state = state;
  put(byId("subject"), subject);
  put(byId("risk"), text, risk);
  put(byId("glance"), text);
  put(byId("decision"), verdict, label);
  document.querySelectorAll("[data-output]").forEach((cell) => {
    const value = results?.[cell.dataset.output];
    put(cell, results && written(value), value);
    cell.parentNode.style.setProperty("--share", value ?? 0);
  });
  const list = byId("warnings"), said = warnings.filter(Boolean);
  while (list.children.length > said.length) list.lastChild.remove();
  said.forEach((one, k) => put(list.children[k] ?? list.appendChild(document.createElement("li")), one));
}

function update() {
  const cells = model.fields.map(read);
  for (const { field, warning, barred, echo, refuses } of cells) {
    const note = [...barred, warning].filter(Boolean).join(" ");
    put(field.note, note || echo);
    field.note.classList.toggle("echo", !note);
    field.input.setAttribute("aria-invalid", refuses);
  }
  show(isSound ? predict(cells) : { state: "broken", warnings: [] });
}

const isSound = model.probes.every((probe) => {
  const { results, decision } = equation(probe.x);
  const agrees = (wanted, k) => Math.abs(results[k] - wanted) <= model.tolerance * max(1, Math.abs(wanted));
  return probe.results.every(agrees) && decision === (probe.decision ?? decision);
});

// A field's name shadows the form's own properties, so nothing here goes through the form.
model.fields.forEach((field, j) => {
  Object.assign(field, { input: byId(`f${j}`), chooser: byId(`u${j}`), note: byId(`n${j}`) });
});
for (const event of ["input", "change"]) document.addEventListener(event, update);
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("reset", () => setTimeout(update));
window.addEventListener("pageshow", update);
update();
