// The page is described afresh after every change, and its elements are mended in place. So the
// focus, an open list and half-typed text all survive. Nothing is ever parsed as markup.

const SVG = new Set(["svg", "rect"]);

export const h = (tag, props = {}, ...children) => ({ tag, props, children: children.flat(Infinity) });

export function draw(parent, children) {
  children.forEach((child, place) => {
    let node = parent.childNodes[place];
    if (!fits(node, child)) {
      const made = create(child);
      node ? node.replaceWith(made) : parent.append(made);
      node = made;
    }
    if (child?.tag) mend(node, child);
    else if (node.data !== text(child)) node.data = text(child);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

/** What is false keeps its place as empty text, so that its neighbours keep theirs. */
const text = (child) => (child ? String(child) : "");

function fits(node, child) {
  if (!child?.tag) return node?.nodeType === Node.TEXT_NODE;
  return node?.localName === child.tag && node.props.id === child.props.id;
}

function create(child) {
  if (!child?.tag) return document.createTextNode("");
  const node = SVG.has(child.tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", child.tag)
    : document.createElement(child.tag);
  return Object.assign(node, { props: {} });
}

function mend(node, { tag, props, children }) {
  const before = node.props;
  node.props = props;
  draw(node, children);
  for (const name of Object.keys({ ...before, ...props })) {
    const value = props[name];
    if (name.startsWith("on")) node[name] = value;
    else if (name === "checked") node.checked = Boolean(value);
    else if (name === "value" && tag === "select") node.value !== value && (node.value = value);
    else if (value === before[name]) continue;
    else if (name === "value" && tag === "input") node.value = value ?? "";
    else if (name.startsWith("aria-") && value !== undefined) node.setAttribute(name, value);
    else if (value === false || value === undefined || value === null) node.removeAttribute(name);
    else node.setAttribute(name, value === true ? "" : value);
  }
}

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
