// What the page knows, and how it asks the server. Every choice is saved as it is made.

export const store = {
  about: null,
  route: {}, // The `id` of an analysis, its `step`, and any `control` and `column` to go to.
  analyses: null,
  analysis: null,
  view: null, // What the server shows for this step.
  edits: new Map(), // By column: what was typed or ticked since that view.
  local: {}, // Of this step in this tab only, such as a search.
  refusal: null,
  busy: "",
  isOffline: false,
  render: () => {},
};

let saving = Promise.resolve();
let unsaved = 0;
let turn = 0; // Rises with every change, so that a late answer is known to be stale.
let looking = false;

export const address = (path = "") => `analyses/${encodeURIComponent(store.route.id)}${path}`;
export const isUnfinished = (job) => ["waiting", "running"].includes(job?.status);
export const isLocked = () => store.analysis.status === "done" || isUnfinished(store.analysis);
/** Whether the changes that are on their way have been taken. */
export const isSaved = async () => !unsaved || saving;
export const isStale = () =>
  unsaved > 0 || (store.route.step !== "report" && store.view?.revision !== store.analysis.revision);

/** Waits until the step shows what follows from every change, and says whether it is still open. */
export async function caughtUp() {
  const { local } = store;
  while (local === store.local && isStale() && !store.isOffline) await new Promise((done) => setTimeout(done, 50));
  return local === store.local && !isStale();
}

/** A refusal is thrown with its `pieces`: text, and links to controls. */
export async function ask(method, path, body) {
  const request = { method, body };
  if (body && !(body instanceof Blob)) {
    request.body = JSON.stringify(body);
    request.headers = { "Content-Type": "application/json" };
    request.keepalive = request.body.length < 10_000; // So that closing the tab does not lose it.
  }
  let response, content;
  try {
    response = await fetch(path, request);
    content = await response.json();
    store.isOffline = false;
  } catch {
    store.isOffline = true;
    throw { pieces: ["That was not done, because workup does not answer."] };
  }
  if (!response.ok) throw { pieces: content.message ?? [content.detail], status: response.status };
  return content;
}

/** Does something that may be refused. Changes reach the server in the order they were made. */
export function act(work, { busy = "", at } = {}) {
  [store.refusal, store.busy] = [null, busy];
  [unsaved, turn] = [unsaved + 1, turn + 1];
  store.render();
  saving = saving.then(async () => {
    let isDone = true;
    try {
      await work();
    } catch (error) {
      if (!error.pieces) reportError(error);
      store.refusal = { pieces: error.pieces ?? [String(error)], at };
      isDone = false;
    }
    [unsaved, turn, store.busy] = [unsaved - 1, turn + 1, ""];
    store.render();
    refresh();
    return isDone;
  });
  return saving;
}

/** Asks something of the open analysis, which answers with its new state. */
export function send(method, path, body, options) {
  const [id, to] = [store.route.id, address(path)];
  return act(async () => {
    const state = await ask(method, to, body);
    if (unsaved === 1 && store.route.id === id) store.analysis = state;
  }, options);
}

export function setOptions(options) {
  Object.assign(store.analysis.options, options);
  return send("PATCH", "", { options }, { at: Object.keys(options)[0] });
}

export function setColumns(pairs, at) {
  for (const [name, cells] of pairs) store.edits.set(name, { ...store.edits.get(name), ...cells });
  return send("PATCH", "", { columns: Object.fromEntries(pairs) }, { at });
}

export function upload(path, file) {
  const most = store.about.most_bytes;
  if (file.size > most)
    throw { pieces: [`${file.name} is larger than ${most / 1e6} MB, which is the limit. Remove the columns or rows that you do not need.`] };
  return ask("POST", `${path}?name=${encodeURIComponent(file.name)}`, file);
}

export function uploadTo(slot, file) {
  const path = address(`/tables/${slot}`);
  const work = async () => {
    await upload(path, file);
    store.view &&= { ...store.view, revision: null };
  };
  return act(work, { busy: `Reading ${file.name}…` });
}

export function go(id, step) {
  location.hash = id ? `#/${id}/${step}` : "#/";
}

export function enter(route) {
  if (route.id !== store.route.id) store.analysis = null;
  if (route.id !== store.route.id || route.step !== store.route.step)
    Object.assign(store, { view: null, edits: new Map(), local: {}, refusal: null });
  store.route = route;
  turn++;
  store.render();
  refresh();
}

/** Catches up with the server: with a job's progress, or with what another tab has changed. */
export async function refresh() {
  if (unsaved) return;
  const mine = turn;
  try {
    const found = await ask("GET", store.route.id ? address() : "analyses");
    if (mine !== turn) return;
    if (!store.route.id) store.analyses = found;
    else {
      const hasFinished = isUnfinished(store.analysis) && found.status === "done";
      store.analysis = found;
      if (hasFinished && store.route.step === "run") return go(found.id, "report");
      if (!isStale()) store.edits = new Map();
      else look();
    }
  } catch (error) {
    if (mine === turn && error.status === 404) go();
  }
  store.render();
}

/** Reading a table takes a while, so only one view is asked for at a time. */
async function look() {
  if (looking) return;
  looking = true;
  const mine = turn;
  const view = await ask("GET", address(`/steps/${store.route.step}`)).catch((error) =>
    store.isOffline ? null : { problem: { message: error.pieces }, revision: store.analysis?.revision },
  );
  looking = false;
  if (mine !== turn) return refresh();
  if (view) Object.assign(store, { view, edits: new Map() });
  store.render();
}
