// The drawings. Every number in them is also given as text.

import { fill, html, svg, wrapping } from "./dom.js";

const share = (fraction) => `${100 * fraction}%`;
const label = (risk) => `${+(100 * risk).toPrecision(3)}%`;
const strip = (height, ...marks) =>
  svg("svg", { width: "100%", height, "aria-hidden": true }, marks);
const upright = (x, y1, y2, kind) => svg("line", { x1: x, x2: x, y1, y2, class: kind });
const diamond = (x, y) =>
  svg("svg", { x, y }, svg("path", { d: "M0-6.5 6.5 0 0 6.5-6.5 0z", class: "own" }));

/** A round end for an axis of risk, so that small risks are not squashed against zero. */
export const axisEnd = (...risks) =>
  [0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8].find((end) => end >= 1.05 * Math.max(...risks)) ?? 1;

export function gauge({ risk, threshold }) {
  const most = axisEnd(risk.value, 2 * threshold.value);
  const end = most > 0.4 ? 1 : most;
  const at = (value) => share(value / end);
  const anchor = ["start", "middle", "end"][(threshold.value > end / 7) + (threshold.value > 0.85)];
  return strip(
    52,
    svg("rect", { width: "100%", y: 22, height: 10, rx: 5, class: "track" }),
    upright(at(threshold.value), 16, 38, "threshold"),
    svg("text", { x: at(threshold.value), y: 12, "text-anchor": anchor }, "threshold"),
    diamond(at(risk.value), 27),
    svg("text", { x: 0, y: 49 }, "0%"),
    svg("text", { x: "100%", y: 49, "text-anchor": "end" }, label(end)),
  );
}

function row(name, drawing, text, kind = false) {
  const cells = [html("td", { class: "drawn" }, drawing), html("td", { class: "n" }, text)];
  return html("tr", { class: kind }, html("th", { scope: "row" }, wrapping(name)), cells);
}

/** A risk for each category or class. */
export function bars(points, end, threshold) {
  const rows = points.map((point) => {
    const width = share(point.value / end);
    const drawing = strip(
      24,
      svg("rect", { width: "100%", y: 8, height: 8, rx: 2, class: "track" }),
      svg("rect", { width, y: 8, height: 8, rx: 2, class: "down" }),
      threshold && upright(share(threshold / end), 0, 24, "threshold"),
      point.own && diamond(width, 12),
    );
    return row(point.label, drawing, point.text, point.own && "chosen");
  });
  return html("table", { class: "bars" }, html("tbody", {}, rows));
}

/** From the average risk to the patient's: the `most` largest steps, then the rest as one. */
export function waterfall({ base, risk, steps }, most) {
  if (steps.length > most + 1) {
    const rest = steps.slice(most);
    const change = rest.reduce((sum, step) => sum + step.change, 0);
    const name = `${rest.length.toLocaleString("en")} other predictors`;
    steps = [...steps.slice(0, most), { label: name, change, text: rest[0].onward }];
  }
  const stops = [base.value];
  for (const step of steps) stops.push(stops.at(-1) + step.change);
  const low = Math.min(...stops);
  const width = Math.max(Math.max(...stops) - low, 0.01);
  const at = (value) => share((value - low) / width);
  const stop = (name, { value, text }, y1, y2) =>
    row(
      name,
      strip(30, upright(at(value), y1, y2, "link"), diamond(at(value), 15)),
      text,
      "chosen",
    );
  const rows = steps.map((step, k) => {
    const bar = svg("rect", {
      x: at(Math.min(stops[k], stops[k + 1])),
      width: share(Math.max(Math.abs(step.change) / width, 0.004)),
      y: 7,
      height: 16,
      class: step.change > 0 ? "up" : "down",
    });
    const links = [upright(at(stops[k]), 0, 15, "link"), upright(at(stops[k + 1]), 15, 30, "link")];
    return row(step.label, strip(30, links, bar), step.text);
  });
  const all = [stop("Average risk", base, 15, 30), rows, stop("This patient", risk, 0, 15)];
  return html("table", { class: "bars steps" }, html("tbody", {}, all));
}

const [WIDTH, LEFT, RIGHT, TOP, BOTTOM] = [240, 38, 230, 8, 108];
const ARROWS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/** The risk against a number, with a slider that reads it off. */
export function curve({ title, points }, end, threshold) {
  const own = points.find((point) => point.own);
  const known = points.filter((point) => point.x !== null);
  if (known.length < 2) return html("p", { class: "note" }, "It hardly varied in training.");
  const [first, last] = [known[0], known.at(-1)];
  const x = (value) => LEFT + ((RIGHT - LEFT) * (value - first.x)) / (last.x - first.x);
  const y = (risk) => BOTTOM - ((BOTTOM - TOP) * risk) / end;
  const level = (risk, kind) =>
    svg("line", { x1: LEFT, x2: RIGHT, y1: y(risk), y2: y(risk), class: kind });
  const text = (content, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, content);
  const cursor = svg("circle", { r: 3.5, class: "cursor", visibility: "hidden" });
  const reading = html("p", { class: "reading" });
  const describe = (point) => `${point.own ? "◆" : "at"} ${point.label}: ${point.text}`;
  const slider = html("input", {
    type: "range",
    min: LEFT,
    max: RIGHT,
    step: "any",
    value: x(own.x ?? first.x),
    "aria-label": `Another value of ${title}`,
    "aria-valuetext": describe(own),
    oninput: () => read(nearest(slider.value)),
    onkeydown: (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      const at = known.indexOf(nearest(slider.value));
      read(known[at + ARROWS[event.key]] ?? known[at]);
    },
  });
  function nearest(place) {
    const apart = known.map((point) => Math.abs(x(point.x) - place));
    return known[apart.indexOf(Math.min(...apart))];
  }
  function read(point) {
    slider.value = x(point.x);
    cursor.setAttribute("cx", x(point.x));
    cursor.setAttribute("cy", y(point.value));
    cursor.setAttribute("visibility", "visible");
    slider.setAttribute("aria-valuetext", describe(point));
    fill(reading, describe(point));
  }
  function follow({ clientX, currentTarget }) {
    const box = currentTarget.getBoundingClientRect();
    read(nearest((WIDTH * (clientX - box.left)) / box.width));
  }
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} 126`, "aria-hidden": true, onpointermove: follow },
    [0, end / 2, end].map((risk) => [
      level(risk, "grid"),
      text(label(risk), LEFT - 5, y(risk) + 3, "end"),
    ]),
    threshold && level(threshold, "threshold"),
    svg("polyline", { points: known.map((p) => `${x(p.x)},${y(p.value)}`).join(" ") }),
    own.x !== null && diamond(x(own.x), y(own.value)),
    cursor,
    text(first.label, LEFT, 122, "start"),
    text(last.label, RIGHT, 122, "end"),
  );
  return [drawing, slider, fill(reading, describe(own))];
}
