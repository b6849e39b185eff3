// The risk, the decision and the warnings.

import { bars, gauge } from "./charts.js";
import { html } from "./dom.js";

const { target } = document.body.dataset;
const noSignal = document.querySelector(".alarm")?.textContent;

export function riskCard(view) {
  const warnings = view.warnings && html("p", { class: "warning" }, view.warnings);
  if (!view.risk) return [html("p", { class: "empty" }, "No risk can be given."), warnings];
  const tone = noSignal || view.decision === null ? "void" : view.above ? "above" : "";
  return [
    html(
      "div",
      { class: `verdict ${tone}` },
      html(
        "div",
        { class: "score" },
        html("span", {}, `Risk of ${target} = ${view.outcome}`),
        html("strong", { class: view.risk.text.length > 6 && "long" }, view.risk.text),
      ),
      html("div", { class: "words" }, view.classes ? likeliest(view) : decision(view)),
    ),
    noSignal && html("p", { class: "alarm" }, noSignal),
    warnings,
  ];
}

function decision(view) {
  if (view.decision === null) return undecided();
  const side = view.above ? "At or above" : "Below";
  return [
    html("p", {}, `${side} the threshold of ${view.threshold.text}`),
    html("p", {}, `The model's decision is ${target} = `, html("b", {}, view.decision), "."),
    gauge(view),
  ];
}

function likeliest(view) {
  const classes = view.classes.map((each) => ({ ...each, own: each.label === view.decision }));
  const verdict = html("p", {}, `The likeliest ${target} is ${view.decision}`);
  return [view.decision === null ? undecided() : verdict, bars(classes, 1)];
}

function undecided() {
  return [
    html("p", {}, "No decision"),
    html("p", {}, "Too little was measured for this risk to be the patient's own."),
  ];
}
