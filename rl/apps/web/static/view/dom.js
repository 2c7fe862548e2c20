// Building and updating the page. Text is only ever set as text, never as HTML.

/** @typedef {Node | string | false | 0 | null | undefined | Children[]} Children What is false or empty is left out. */
/** @typedef {Record<string, string | number | boolean>} Attributes */

/** @param {string} id */
export const $ = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(tag: string, attributes?: Attributes, ...children: Children[]) => HTMLElement} */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Children[]) => Element} */
export const svg = (tag, attributes, ...children) =>
	fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A button for an action.
/** @type {(name: string, value: string | number, attributes: Attributes, ...children: Children[]) => Node} */
export const button = (name, value, attributes, ...children) =>
	html("button", { name, value, ...attributes }, children);

/** The names whose flags are set, for a class attribute. @param {Record<string, unknown>} flags */
export const classes = (flags) =>
	Object.keys(flags)
		.filter((name) => flags[name])
		.join(" ");

/** @template T @param {(element: HTMLElement, value: T) => void} set @returns {(byId: Record<string, T>) => void} */
const forIds = (set) => (byId) => {
	for (const [id, value] of Object.entries(byId)) set($(id), value);
};

// Each takes a value for each of some ids. Unlike `disabled`, `aria-disabled` lets a button keep the focus.
export const write = forIds(patch);
export const show = forIds((element, shown) => element.toggleAttribute("hidden", !shown));
export const enable = forIds((element, enabled) => element.setAttribute("aria-disabled", `${!enabled}`));
export const press = forIds((element, pressed) => element.setAttribute("aria-pressed", `${Boolean(pressed)}`));
export const choose = forIds(
	(element, value) => Reflect.get(element, "value") === value || Reflect.set(element, "value", value),
);

// Scroll only the list: on a phone, the page would leave the board.
/** @param {HTMLElement} list @param {string} selector */
export function scrollWithin(list, selector) {
	const child = /** @type {HTMLElement | null} */ (list.querySelector(selector));
	list.scrollTop = child ? child.offsetTop - (list.clientHeight - child.offsetHeight) / 2 : 0;
	return child;
}

/**
 * Give a node these children, and reuse its elements where they match.
 * That way focus, scrolling, a flip animation and a click in progress all survive a redraw.
 * @param {Element} parent @param {Children} children
 */
function patch(parent, children) {
	const wanted = nodes(children);
	for (const [index, node] of wanted.entries()) {
		const old = parent.childNodes[index];
		if (!old) parent.append(node);
		else if (old.isEqualNode(node)) continue;
		else if (old instanceof Element && node instanceof Element && old.tagName === node.tagName && old.id === node.id) {
			for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
			for (const { name, value } of node.attributes) old.setAttribute(name, value);
			patch(old, [...node.childNodes]);
		} else old.replaceWith(node);
	}
	while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @template {Element} E @param {E} node @param {Attributes | undefined} attributes @param {Children} children */
function fill(node, attributes, children) {
	for (const [name, value] of Object.entries(attributes ?? {})) node.setAttribute(name, `${value}`);
	node.append(...nodes(children));
	return node;
}

/** @param {Children} child @returns {Node[]} */
const nodes = (child) =>
	Array.isArray(child) ? child.flatMap(nodes) : !child ? [] : [child instanceof Node ? child : new Text(child)];
