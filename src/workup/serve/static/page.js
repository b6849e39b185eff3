// Keeps the result in step with the form. No answer is ever shown beside other values than its own.

import { axisFor, bars, curve, waterfall } from "./charts.js";
import { ask, byId, fill, html, problem, wrapping } from "./dom.js";
import * as form from "./form.js";
import { outlook, resultCard } from "./result.js";
import { watchUploads } from "./table.js";

const [STEPS, MOST_STEPS, PAUSE] = [10, 200, 400];
const invitation = [...byId("risk").children];

let turn = 0; // Rises with every change, so that a late answer is known to be stale.
let live = false; // After the first calculation, each edit calculates again.
let shown; // The explanation on the page, and what it answers.
let opened; // Who is in the form, if they were not typed in, and what their file said of them.
let queue = Promise.resolve();
let timer;

function busy(...ids) {
  for (const id of ["risk", "outlook", "reasons"])
    byId(id).setAttribute("aria-busy", ids.includes(id));
}

function outdate() {
  clearTimeout(timer);
  busy("risk", "outlook", "reasons");
  return ++turn;
}

async function calculate({ reveal = false } = {}) {
  const mine = outdate();
  const asked = { patient: form.patient(), outcome: byId("outcome")?.value || null };
  live = true;
  try {
    const answer = await ask("page/result", asked);
    if (mine !== turn) return;
    const view = opened?.edited ? answer : { ...answer, ...opened?.file };
    const isScored = view.prediction !== null;
    form.flag(view.flagged);
    fill(byId("risk"), resultCard(view, opened?.edited && opened.file?.warnings));
    fill(byId("outlook"), outlook(view));
    byId("reasons").hidden = !isScored;
    busy(isScored && "reasons");
    if (reveal) showResult();
    // One at a time: a wide model's explanation takes seconds, and is skipped once out of date.
    if (isScored) queue = queue.then(() => mine === turn && explain(asked, mine));
  } catch (error) {
    const input = fail(error, mine);
    if (reveal && mine === turn) input ? form.reveal(input) : showResult();
  }
}

function showResult() {
  const { top } = byId("result").getBoundingClientRect();
  if (top > 0 && top < innerHeight / 2) return;
  byId("result").focus({ preventScroll: true });
  byId("result").scrollIntoView();
}

function fail(error, mine) {
  if (mine !== turn) return null;
  const input = form.blame(error);
  const message = input
    ? error.message.replace(error.field, () => input.labels[0].textContent)
    : error.message;
  clearResult(problem({ message }));
  busy();
  return input;
}

async function explain(asked, mine) {
  try {
    const view = await ask("page/reasons", asked);
    if (mine !== turn) return;
    shown = { asked, leading: view.curves, threshold: view.threshold, mine };
    drawReasons(view, STEPS);
    await showCurves(shown);
  } catch (error) {
    fail(error, mine);
  }
}

/** Those of the leading predictors, after that of any other which the user chose. */
async function showCurves({ asked, leading, threshold, mine }) {
  const predictor = byId("another")?.value;
  const chosen = predictor ? [await ask("page/curve", { ...asked, predictor })] : [];
  if (mine !== turn || predictor !== byId("another")?.value) return;
  drawCurves([...chosen, ...leading.filter((each) => each.name !== predictor)], threshold);
  busy();
}

function drawReasons(view, most) {
  const all = Math.min(view.steps.length, MOST_STEPS);
  const onclick = () => {
    drawReasons(view, most === STEPS ? all : STEPS);
    byId("waterfall").querySelector("button").focus();
  };
  const wider = all < view.steps.length ? `Show the largest ${all}` : `Show all ${all}`;
  fill(
    byId("waterfall"),
    html("p", {}, view.sentence),
    waterfall(view, most),
    html(
      "p",
      { class: "note" },
      `${view.quality} `,
      all > STEPS + 1 &&
        html("button", { class: "link", onclick }, most === STEPS ? wider : "Show fewer"),
    ),
  );
}

function drawCurves(curves, threshold) {
  const values = curves.flatMap(({ points }) => points.map((point) => point.value));
  const axis = axisFor(threshold ?? values[0], ...values);
  const dashes = threshold === null ? "" : ", and the dashed line is the threshold";
  fill(byId("legend"), `All else stays as entered. ◆ is this patient${dashes}.`);
  const figure = (each) =>
    html(
      "figure",
      {},
      html("h4", {}, wrapping(each.title)),
      html("small", {}, each.subject),
      (each.category ? bars : curve)(each, axis, threshold),
    );
  fill(byId("curves"), curves.map(figure));
}

function showWho() {
  const who = opened && (opened.edited ? `${opened.who}, edited` : opened.who);
  fill(byId("who"), who).hidden = !who;
}

function clearResult(message) {
  fill(byId("risk"), message);
  fill(byId("outlook"));
  fill(byId("waterfall"));
  fill(byId("curves"));
  byId("reasons").hidden = true;
}

function clear() {
  outdate();
  live = false;
  shown = opened = undefined;
  form.find("");
  form.enter([]);
  form.flag();
  showWho();
  clearResult(invitation);
  busy();
}

function open({ values, ...about }) {
  form.enter(values);
  opened = about;
  showWho();
  clearResult(); // Another patient's result must not stand under this one's name, even dimmed.
  calculate({ reveal: true });
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  calculate({ reveal: true });
});
byId("fields").addEventListener("input", () => {
  if (opened) opened.edited = true;
  showWho();
  if (!live) return;
  outdate();
  timer = setTimeout(calculate, PAUSE);
});
byId("example").addEventListener("click", () =>
  open({ who: "A made-up patient", values: form.example() }),
);
byId("clear").addEventListener("click", clear);
byId("find")?.addEventListener("input", ({ target }) => form.find(target.value));
byId("outcome")?.addEventListener("change", () => calculate());
byId("another")?.addEventListener("change", () => {
  if (shown?.mine === turn) showCurves(shown).catch((error) => fail(error, shown.mine));
});
watchUploads({
  open: (row) => open({ ...row, isRow: true }),
  forget: () => opened?.isRow && clear(),
});
