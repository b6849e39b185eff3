// Keeps the result in step with the form. No answer is ever shown beside other values than its own.

import { axisEnd, bars, curve, waterfall } from "./charts.js";
import { ask, byId, fill, html, problem, wrapping } from "./dom.js";
import * as form from "./form.js";
import { riskCard } from "./risk.js";
import { watchUploads } from "./table.js";

const [STEPS, MOST_STEPS, PAUSE] = [10, 200, 400];
const invitation = [...byId("risk").children];

let turn = 0; // Rises with every change, so that a late answer is known to be stale.
let live = false; // After the first calculation, each edit calculates again.
let shown; // The explanation on the page, and what it answers.
let queue = Promise.resolve();
let timer;

function busy(...ids) {
  for (const id of ["risk", "reasons"]) byId(id).setAttribute("aria-busy", ids.includes(id));
}

function outdate() {
  clearTimeout(timer);
  busy("risk", "reasons");
  return ++turn;
}

async function calculate({ reveal = false } = {}) {
  const mine = outdate();
  const asked = { patient: form.patient(), outcome: byId("outcome")?.value || null };
  live = true;
  try {
    const view = await ask("page/risk", asked);
    if (mine !== turn) return;
    form.blame();
    fill(byId("risk"), riskCard(view));
    byId("reasons").hidden = !view.risk;
    busy(view.risk && "reasons");
    if (reveal) showResult();
    // One at a time: a wide model's explanation takes seconds, and is skipped once out of date.
    if (view.risk) queue = queue.then(() => mine === turn && explain(asked, view.threshold, mine));
  } catch (error) {
    const input = fail(error, mine);
    if (reveal && mine === turn) input ? input.focus() : showResult();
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
  const input = form.blame(error.field);
  const message = input
    ? error.message.replace(error.field, () => input.labels[0].textContent)
    : error.message;
  fill(byId("risk"), problem({ message }));
  byId("reasons").hidden = true;
  busy();
  return input;
}

async function explain(asked, threshold, mine) {
  try {
    const view = await ask("page/reasons", asked);
    if (mine !== turn) return;
    shown = { asked, leading: view.curves, threshold: threshold?.value, mine };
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
      `Steps are in percentage points. ${view.quality} `,
      all > STEPS + 1 &&
        html("button", { class: "link", onclick }, most === STEPS ? wider : "Show fewer"),
    ),
  );
}

function drawCurves(curves, threshold) {
  const end = axisEnd(
    threshold ?? 0,
    ...curves.flatMap(({ points }) => points.map((p) => p.value)),
  );
  const drawn = (each) =>
    each.category ? bars(each.points, end, threshold) : curve(each, end, threshold);
  fill(
    byId("curves"),
    curves.map((each) => html("figure", {}, html("h4", {}, wrapping(each.title)), drawn(each))),
  );
}

function name(who) {
  fill(byId("who"), who).hidden = !who;
}

function clearResult(message) {
  fill(byId("risk"), message);
  fill(byId("waterfall"));
  fill(byId("curves"));
  byId("reasons").hidden = true;
}

function open({ who, values }) {
  form.enter(values);
  name(who);
  clearResult(); // Another patient's result must not stand under this one's name, even dimmed.
  calculate({ reveal: true });
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  calculate({ reveal: true });
});
byId("fields").addEventListener("input", () => {
  const who = byId("who").textContent;
  if (who && !who.endsWith(", edited")) name(`${who}, edited`);
  if (!live) return;
  outdate();
  timer = setTimeout(calculate, PAUSE);
});
byId("example").addEventListener("click", () =>
  open({ who: "A made-up patient", values: form.example() }),
);
byId("clear").addEventListener("click", () => {
  outdate();
  live = false;
  shown = undefined;
  form.enter([]);
  form.blame();
  name("");
  clearResult(invitation);
  busy();
});
byId("find")?.addEventListener("input", ({ target }) => form.find(target.value));
byId("outcome")?.addEventListener("change", () => calculate());
byId("another")?.addEventListener("change", () => {
  if (shown?.mine === turn) showCurves(shown).catch((error) => fail(error, shown.mine));
});
watchUploads(open);
