// The prediction, its decision or interval, and the warnings.

import { axisFor, bars, curve, gauge, range } from "./charts.js";
import { html } from "./dom.js";

const noSignal = document.querySelector(".alarm")?.textContent;
const warning = (text) => text && html("p", { class: "warning" }, text);

/** `earlier` is what was said of the file's row, before the form was edited. */
export function resultCard(view, earlier) {
  const warnings = [warning(view.warnings), warning(earlier && `In the file: ${earlier}`)];
  if (view.prediction === null) return [html("p", { class: "empty" }, view.text), warnings];
  return [
    html(
      "div",
      { class: `verdict ${noSignal ? "void" : view.tone}` },
      html(
        "div",
        { class: "score" },
        html("span", {}, view.caption),
        html("strong", { class: view.text.length > 5 && "long" }, view.text),
      ),
      html(
        "div",
        { class: "words" },
        html("p", {}, view.lead),
        view.detail && html("p", {}, view.detail),
        view.threshold !== null && gauge(view),
        view.interval && range(view),
      ),
    ),
    noSignal && html("p", { class: "alarm" }, noSignal),
    warnings,
  ];
}

/** The curve over time, and the other horizons, levels or classes. */
export function outlook({ course, risks = [] }) {
  const figure = (title, drawing) => html("figure", {}, html("h4", {}, title), drawing);
  const axis = course ? axisFor(...course.points.map((point) => point.value)) : axisFor(1);
  return [
    course && figure(course.title, curve(course, axis, null, true)),
    risks.map((group) => figure(group.title, bars(group, axis))),
  ];
}
