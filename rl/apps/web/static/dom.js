// Building and updating the page. Text is only ever set as text, never as HTML.

export const $ = (id) => document.getElementById(id);

export const html = (tag, ...contents) => fill(document.createElement(tag), ...contents);

export const svg = (tag, ...contents) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), ...contents);

// A button that runs `actions[action](value)`.
export const button = (action, value, attributes, ...children) =>
  html("button", { "data-action": action, "data-value": value, ...attributes }, ...children);

// The names whose flags are set, for a class attribute.
export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

// Unlike `disabled`, this lets a button keep the focus.
export const enable = (id, enabled) => $(id).setAttribute("aria-disabled", !enabled);

export const reveal = (id) => $(id).scrollIntoView({ block: "nearest" });

// Scroll only the list: on a phone, `scrollIntoView` would scroll the page away from the board.
export function scrollWithin(list, child) {
  list.scrollTop = child ? child.offsetTop - (list.clientHeight - child.offsetHeight) / 2 : 0;
}

// Give a node these children, reusing its existing elements where they match.
// That way focus, scrolling, a flip animation and a click in progress all survive a redraw.
export function patch(parent, ...children) {
  const wanted = nodes(children);
  wanted.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) morph(old, child);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function morph(old, node) {
  const alike = old instanceof Element && old.nodeName === node.nodeName && old.id === node.id;
  if (!alike) return old.replaceWith(node);
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) old.setAttribute(name, value);
  patch(old, ...node.childNodes);
}

function fill(node, attributes = {}, ...children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...nodes(children));
  return node;
}

// Leaving out what is false or empty lets callers write `condition && child`.
function nodes(children) {
  const present = children.flat(Infinity).filter(Boolean);
  return present.map((child) => (child instanceof Node ? child : new Text(child)));
}
