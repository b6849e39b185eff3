// The frame around the steps, and the address bar, which says where one is.

import { columns, revealColumn } from "./columns.js";
import { home, start } from "./home.js";
import { outcome } from "./outcome.js";
import { button, copy, message, problem } from "./parts.js";
import { report, use } from "./results.js";
import { run } from "./run.js";
import { ask, enter, isLocked, isUnfinished, refresh, send, store } from "./store.js";
import { table } from "./table.js";
import { draw, h } from "./view.js";

const STEPS = {
  table: ["Table", "Your table, as workup read it", table],
  outcome: ["Outcome", "What do you want to predict?", outcome],
  columns: ["Columns", "What is known when you predict?", columns],
  run: ["Run", "Run the analysis", run],
  report: ["Report", "The results", report],
  use: ["Use", "Put the model to use", use],
};
const OFFLINE =
  "workup does not answer. If its window was closed, start it again and open the new link. Your work is saved, and a run will go on. " +
  "If it ended by itself while reading a large table, memory ran out: close other programs, or remove rows and columns that you do not need.";

let arriving = null; // Where the focus goes once the step is drawn.

function isOpen(step) {
  if (!store.route.id) return false;
  if (["report", "use"].includes(step)) return store.analysis?.status === "done";
  return ["table", "outcome"].includes(step) || Boolean(store.analysis?.options.target);
}

function navigation() {
  const { id, step } = store.route;
  const item = ([name, [title]], place) => {
    const props = { href: isOpen(name) && `#/${id}/${name}`, "aria-current": name === step ? "step" : undefined };
    return h("li", {}, h("a", props, h("i", {}, String(place + 1)), h("span", {}, title)));
  };
  return h("nav", { "aria-label": "Steps" },
    h("a", { href: "#/", class: "brand", "aria-label": "workup: all analyses" }, h("b", {}, "workup")),
    h("ol", { class: !id && "ahead" }, Object.entries(STEPS).map(item)),
    id && h("a", { href: "#/", class: "all" }, "All analyses"));
}

function step() {
  const { analysis, route } = store;
  if (!analysis) return h("p", { class: "note" }, "Opening…");
  const [, heading, content] = STEPS[route.step];
  const rename = (e) => send("PATCH", "", { title: e.target.value });
  const isChoosing = ["table", "outcome", "columns"].includes(route.step);
  const body = () => {
    if (analysis.problem) return problem(analysis.problem);
    if (!isOpen(route.step)) return h("p", { class: "empty" }, "This step comes later. Go through the earlier ones first.");
    const isReady = store.view || route.step === "report" || (route.step === "run" && isLocked());
    return isReady ? content() : h("p", { class: "empty", role: "status" }, "Reading the table…");
  };
  return h("div", { id: `step-${route.step}` },
    h("input", { id: "title", "aria-label": "Name of this analysis", title: "Rename", maxlength: 200, value: analysis.title, onchange: rename }),
    h("h1", { id: "heading", tabindex: -1 }, heading),
    isChoosing && isLocked() &&
      h("p", { class: "locked" }, "This analysis has been started, so its choices stay as they are. ",
        button("Copy with changes", () => copy(route.id, route.step))),
    body());
}

function render() {
  const { route, refusal, analysis } = store;
  const isPlaced = refusal?.at && document.getElementById(refusal.at)?.closest(".control:not(.tick)");
  const dismiss = () => {
    store.refusal = null;
    render();
  };
  document.title = [route.id && STEPS[route.step][0], analysis?.title, "workup"].filter(Boolean).join(" · ");
  draw(document.getElementById("app"), [
    navigation(),
    h("main", { class: route.id ? route.step : "home" }, route.id ? step() : home()),
    h("div", { class: "toasts" },
      store.isOffline && h("p", { class: "toast bad", role: "alert" }, OFFLINE),
      refusal && !isPlaced &&
        h("p", { id: "refusal", class: "toast bad", role: "alert" }, h("span", {}, message(refusal.pieces)), button("Close", dismiss)),
      h("p", { class: "toast", role: "status", hidden: !store.busy }, store.busy)),
  ]);
  if (arriving && (!route.id || (analysis && (store.view || !arriving.control)))) arrive();
}

/** At the step's heading, or at the control to which a message pointed. */
function arrive() {
  const { control, column } = arriving;
  arriving = null;
  const id = control && store.route.step === "columns" ? revealColumn(control, column) : control;
  render();
  const found = id && document.getElementById(id);
  if (control) history.replaceState(null, "", location.hash.split("?")[0]);
  if (!found) {
    scrollTo(0, 0);
    return document.getElementById("heading")?.focus({ preventScroll: true });
  }
  const fold = found.closest("details");
  if (fold) fold.open = true;
  found.scrollIntoView({ block: "center" });
  (found.matches("input, select, button, a") ? found : found.querySelector("input, select, summary"))?.focus();
  if (matchMedia("(prefers-reduced-motion)").matches) return;
  found.animate({ boxShadow: ["0 0 0 6px #f0b37e", "0 0 0 6px #f0b37e00"] }, 2500);
}

function follow() {
  const [path, query] = location.hash.split("?");
  const [, id, step] = path.split("/");
  arriving = Object.fromEntries(new URLSearchParams(query));
  enter(id ? { id, step: Object.hasOwn(STEPS, step) ? step : "table" } : {});
}

async function watch() {
  if (!document.hidden) await refresh();
  const isWorking = Object.values(store.analysis?.jobs ?? {}).some(isUnfinished);
  setTimeout(watch, isWorking ? 700 : 2000);
}

// A file that is dropped beside the mark would otherwise replace the page.
addEventListener("dragover", (event) => {
  event.preventDefault();
  event.dataTransfer.dropEffect = store.route.id ? "none" : "copy";
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (!store.route.id && event.dataTransfer.files.length) start(event.dataTransfer.files[0]);
});
addEventListener("beforeunload", () => document.activeElement?.blur()); // Saves half-typed text.
addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("hashchange", follow);

store.about = await ask("GET", "about");
store.render = render;
follow();
setTimeout(watch, 1000);
