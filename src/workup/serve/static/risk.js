// The risk, its range, the decision and the warnings.

import { bars, gauge } from "./charts.js";
import { html } from "./dom.js";

const { target } = document.body.dataset;
const noSignal = document.querySelector(".alarm")?.textContent;

export const span = ([low, high]) => `${low.text} to ${high.text}`;

export function riskCard(view) {
  const warnings = view.warnings && html("p", { class: "warning" }, view.warnings);
  if (!view.risk) return [html("p", { class: "empty" }, "No risk can be given."), warnings];
  const tone = noSignal ? "void" : view.above ? "above" : "";
  return [
    html(
      "div",
      { class: `verdict ${tone}` },
      html(
        "div",
        { class: "score" },
        html("span", {}, `Risk of ${target} = ${view.outcome}`),
        html("strong", { class: view.risk.text.length > 6 && "long" }, view.risk.text),
        html("span", { id: "range" }, view.range ? `${span(view.range)} on refitting` : "no range"),
      ),
      html("div", { class: "words" }, view.classes ? likeliest(view) : decision(view), range(view)),
    ),
    noSignal && html("p", { class: "alarm" }, noSignal),
    warnings,
  ];
}

function decision(view) {
  const side = view.above ? "At or above" : "Below";
  return [
    html("p", {}, `${side} the threshold of ${view.threshold.text}`),
    html("p", {}, `The model's decision is ${target} = `, html("b", {}, view.decision), "."),
    gauge(view),
    view.close && html("p", { class: "close" }, "A close call: the range crosses the threshold."),
  ];
}

function likeliest(view) {
  const classes = view.classes.map((each) => ({ ...each, own: each.label === view.decision }));
  return [html("p", {}, `The likeliest ${target} is ${view.decision}`), bars(classes, 1)];
}

function range(view) {
  const meaning = view.range
    ? "The range shows how far such a risk moves when the model is refitted on resampled patients. " +
      "It is no interval for this patient's true risk, which may lie outside it."
    : "How far this model's risks move with other training patients was not measured.";
  return html("p", { class: "note" }, meaning);
}
