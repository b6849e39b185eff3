// The drawings. Every number in them is also given as text.

import { fill, html, svg, wrapping } from "./dom.js";

const isRisk = document.body.dataset.scale === "risk";
const share = (fraction) => `${100 * fraction}%`;
const strip = (height, ...marks) =>
  svg("svg", { width: "100%", height, "aria-hidden": true }, marks);
const upright = (x, y1, y2, kind) => svg("line", { x1: x, x2: x, y1, y2, class: kind });
const diamond = (x, y) =>
  svg("svg", { x, y }, svg("path", { d: "M0-6.5 6.5 0 0 6.5-6.5 0z", class: "own" }));

const figures = (value) =>
  value.toLocaleString("en", { maximumSignificantDigits: 6 }).replace("-", "−");

function scaled(low, high) {
  const label = (value) =>
    isRisk ? `${+(100 * value).toPrecision(3)}%` : figures(+value.toFixed(12) + 0);
  return { low, high, label, at: (value) => (value - low) / (high - low) };
}

/** With round ends. One of risks starts at zero, and is short enough not to squash small ones. */
export function axisFor(...values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (isRisk) {
    const ends = [0.01, 0.02, 0.04, 0.1, 0.2, 0.4, 0.6, 0.8];
    return scaled(0, ends.find((end) => end >= 1.05 * most) ?? 1);
  }
  const span = most - least || Math.abs(most) || 1;
  const tenth = 10 ** Math.floor(Math.log10(span / 4));
  const step = [1, 2, 5, 10].map((k) => k * tenth).find((each) => each >= span / 6);
  const low = Math.floor(least / step) * step;
  return scaled(low, Math.max(Math.ceil(most / step) * step, low + step));
}

function track(axis, value, ...marks) {
  return strip(
    52,
    svg("rect", { width: "100%", y: 22, height: 10, rx: 5, class: "track" }),
    marks,
    diamond(share(axis.at(value)), 27),
    svg("text", { x: 0, y: 49 }, axis.label(axis.low)),
    svg("text", { x: "100%", y: 49, "text-anchor": "end" }, axis.label(axis.high)),
  );
}

function mark(text, place) {
  const anchor = ["start", "middle", "end"][(place > 1 / 7) + (place > 6 / 7)];
  return svg("text", { x: share(place), y: 12, "text-anchor": anchor }, text);
}

/** A risk beside the threshold. */
export function gauge({ prediction, threshold }) {
  const short = axisFor(prediction, 2 * threshold);
  const axis = short.high > 0.4 ? axisFor(1) : short;
  const place = axis.at(threshold);
  const line = upright(share(place), 16, 38, "threshold");
  return track(axis, prediction, line, mark("threshold", place));
}

/** A predicted value within its interval. */
export function range({ prediction, interval }) {
  const axis = axisFor(...interval);
  const [from, to] = interval.map(axis.at);
  const band = { x: share(from), width: share(to - from), y: 22, height: 10, class: "band" };
  return track(axis, prediction, svg("rect", band), mark("prediction", axis.at(prediction)));
}

function row(name, drawing, text, kind = false) {
  const cells = [html("td", { class: "drawn" }, drawing), html("td", { class: "n" }, text)];
  return html("tr", { class: kind }, html("th", { scope: "row" }, wrapping(name)), cells);
}

/** A prediction for each category or class. Only an axis from zero can bear bars. */
export function bars({ points }, axis, threshold) {
  const rows = points.map((point) => {
    const width = share(axis.at(point.value));
    const drawing = strip(
      24,
      svg("rect", { width: "100%", y: 8, height: 8, rx: 2, class: "track" }),
      isRisk
        ? svg("rect", { width, y: 8, height: 8, rx: 2, class: "down" })
        : svg("circle", { cx: width, cy: 12, r: 4.5, class: "down" }),
      threshold && upright(share(axis.at(threshold)), 0, 24, "threshold"),
      point.own && diamond(width, 12),
    );
    return row(point.label, drawing, point.text, point.own && "chosen");
  });
  const isWordy = points.some((point) => point.label.length > 7 || point.text.length > 5);
  return html("table", { class: isWordy ? "bars wordy" : "bars" }, html("tbody", {}, rows));
}

/** From the average to the patient's: the `most` largest steps, then the rest as one. */
export function waterfall({ base, own, steps, least }, most) {
  if (steps.length > most + 1) {
    const rest = steps.slice(most);
    const change = rest.reduce((sum, step) => sum + step.change, 0);
    const name = `${rest.length.toLocaleString("en")} other predictors`;
    steps = [...steps.slice(0, most), { label: name, change, text: rest[0].onward }];
  }
  const stops = [base.value];
  for (const step of steps) stops.push(stops.at(-1) + step.change);
  const low = Math.min(...stops);
  const width = Math.max(Math.max(...stops) - low, 20 * least);
  const at = (value) => share((value - low) / width);
  const stop = ({ label, value, text }, y1, y2) =>
    row(
      label,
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
  const all = [stop(base, 15, 30), rows, stop(own, 0, 15)];
  return html("table", { class: "bars steps" }, html("tbody", {}, all));
}

const ARROWS = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 };

/** A prediction against a number, with a slider that reads it off. `isTime` starts both at 0. */
export function curve({ title, points }, axis, threshold, isTime = false) {
  const own = points.find((point) => point.own);
  const known = points.filter((point) => point.x !== null);
  if (known.length < 2) return html("p", { class: "note" }, "It hardly varied in training.");
  const line = isTime ? [{ x: 0, value: 0, label: "0" }, ...known] : known;
  const [first, last] = [line[0], line.at(-1)];
  const ticks = [axis.low, (axis.low + axis.high) / 2, axis.high];
  const [width, top, bottom] = isTime ? [360, 8, 138] : [240, 8, 108];
  const left = 10 + 7 * Math.max(4, ...ticks.map((tick) => axis.label(tick).length));
  const right = width - 10;
  const x = (value) => left + ((right - left) * (value - first.x)) / (last.x - first.x);
  const y = (value) => bottom - (bottom - top) * axis.at(value);
  const level = (value, kind) =>
    svg("line", { x1: left, x2: right, y1: y(value), y2: y(value), class: kind });
  const text = (content, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, content);
  const cursor = svg("circle", { r: 3.5, class: "cursor", visibility: "hidden" });
  const reading = html("p", { class: "reading" });
  const describe = (point) =>
    isTime
      ? `by ${point.label}: ${point.text}`
      : `${point.own ? "◆" : "at"} ${point.label}: ${point.text}`;
  const slider = html("input", {
    type: "range",
    min: left,
    max: right,
    step: "any",
    value: x(own.x ?? first.x),
    "aria-label": isTime ? "Another time" : `Another value of ${title}`,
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
    read(nearest((width * (clientX - box.left)) / box.width));
  }
  const hasRoom = isTime && own.x > 0.15 * last.x && own.x < 0.7 * last.x;
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${width} ${bottom + 18}`, "aria-hidden": true, onpointermove: follow },
    ticks.map((tick) => [
      level(tick, "grid"),
      text(axis.label(tick), left - 5, y(tick) + 3, "end"),
    ]),
    threshold && level(threshold, "threshold"),
    svg("polyline", { points: line.map((p) => `${x(p.x)},${y(p.value)}`).join(" ") }),
    own.x !== null && diamond(x(own.x), y(own.value)),
    cursor,
    text(first.label, left, bottom + 14, "start"),
    hasRoom && text(own.label, x(own.x), bottom + 14, "middle"),
    text(last.label, right, bottom + 14, "end"),
  );
  // The thumb, 16 pixels wide, runs under the plot.
  slider.style.width = `calc(${share((right - left) / width)} + 16px)`;
  slider.style.marginLeft = `calc(${share(left / width)} - 8px)`;
  return [drawing, slider, fill(reading, describe(own))];
}
