// The patient's values, as the form holds them.

import { byId, fill, wrapping } from "./dom.js";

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
}

/** Marks the input that a refusal names, and no other. */
export function blame(field) {
  byId("fields").querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  const input = inputs.find((each) => field === `patients[0].${each.dataset.name}`);
  input?.setAttribute("aria-invalid", true);
  return input;
}

export function find(text) {
  const wanted = text.trim().toLowerCase();
  for (const input of inputs) {
    const field = input.parentElement;
    const names = `${input.dataset.name} ${field.querySelector("label").textContent}`;
    field.hidden = !names.toLowerCase().includes(wanted);
  }
}
