// The patient's values, as the form holds them.

import { byId, fill, html, wrapping } from "./dom.js";

export const inputs = [...byId("fields").querySelectorAll("[data-name]")];

for (const label of byId("fields").querySelectorAll("label"))
  fill(label, wrapping(label.textContent));

function value(input) {
  const text = input.value.trim();
  if (!text) return null;
  // Anything less plain, such as 1,5 or <0.1, is for the server to read.
  return input.type === "text" && /^-?\d{1,15}(\.\d+)?$/.test(text) ? Number(text) : text;
}

export const patient = () =>
  Object.fromEntries(inputs.map((input) => [input.dataset.name, value(input)]));

export const example = () => inputs.map((input) => JSON.parse(input.dataset.example));

export function enter(values) {
  inputs.forEach((input, k) => (input.value = values[k] ?? ""));
  inputs.forEach(spellOut);
}

/** Puts a line under a field, in place of any of that kind. */
function annotate(input, kind, text) {
  input.parentElement.querySelector(`.${kind}`)?.remove();
  if (text) input.parentElement.append(html("small", { class: kind }, text));
}

const ruler = document.createElement("canvas").getContext("2d");
const ARROW = 34; // And the padding, in pixels.

/** A list shows one line. A choice that is longer is written out below it. */
function spellOut(input) {
  if (!input.selectedOptions) return;
  const text = input.selectedOptions[0]?.text ?? "";
  const { fontSize, fontFamily } = getComputedStyle(input);
  ruler.font = `${fontSize} ${fontFamily}`;
  const isCut = input.value && ruler.measureText(text).width > input.offsetWidth - ARROW;
  annotate(input, "choice", isCut && text);
}

byId("fields").addEventListener("input", ({ target }) => spellOut(target));
addEventListener("resize", () => inputs.forEach(spellOut));

/** Marks the fields that the warnings are about, by position, and no others. */
export function flag(positions = []) {
  for (const input of byId("fields").querySelectorAll("[aria-invalid], .flagged")) {
    input.removeAttribute("aria-invalid");
    input.classList.remove("flagged");
    annotate(input, "fault");
  }
  for (const k of positions) {
    inputs[k].classList.add("flagged");
    annotate(inputs[k], "fault", "See the warning.");
  }
}

/** Marks the input that a refusal names, and no other. */
export function blame({ field, message }) {
  flag();
  const input = inputs.find((each) => field === `patients[0].${each.dataset.name}`);
  input?.setAttribute("aria-invalid", true);
  if (input) annotate(input, "fault", message.slice(`${field}: `.length));
  return input;
}

/** Clear of the search and of the bar at the top of the page. */
export function reveal(input) {
  if (input.parentElement.hidden) find("");
  input.focus({ preventScroll: true });
  input.parentElement.scrollIntoView({ block: "center" });
}

export function find(text) {
  if (byId("find")) byId("find").value = text;
  const wanted = text.trim().toLowerCase();
  for (const input of inputs) {
    const field = input.parentElement;
    const names = `${input.dataset.name} ${field.querySelector("label").textContent}`;
    field.hidden = !names.toLowerCase().includes(wanted);
  }
}
