// Elements are built from nodes and text, never from markup, so a user's text stays text.

export const byId = (id) => document.getElementById(id);

function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  return fill(node, children);
}

/** Replaces a node's children. Arrays are flattened, and what is false or empty is left out. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Lets a long name, such as `mean_heart_rate`, wrap between its words. */
export const wrapping = (name) =>
  name.split(/(?<=_)|(?<=[a-z])(?=[A-Z])/).map((word, k) => [k > 0 && html("wbr"), word]);

export const problem = (error) => html("p", { class: "warning", role: "alert" }, error.message);

export function save(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Posts a file or an object. A refusal is thrown, with the `field` that it names. */
export async function ask(path, body) {
  const request =
    body instanceof Blob
      ? { body }
      : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  let response, content;
  try {
    response = await fetch(path, { method: "POST", ...request });
    content = await response.json();
  } catch {
    throw new Error("The server does not answer. Check that workup is still running.");
  }
  if (!response.ok) throw Object.assign(new Error(content.detail), { field: content.field });
  return content;
}
