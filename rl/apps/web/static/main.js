// Where the page starts: the browser's events become actions.
import { effects, openFile, openText, reopenFile } from "./files.js";
import { actions } from "./model/actions.js";
import { openAddress } from "./model/opening.js";
import { watch } from "./server/requests.js";
import { followServer, scene, update } from "./store.js";
import { moveFocus } from "./view/board.js";
import { $ } from "./view/dom.js";
import { cursorAt } from "./view/graph.js";

const TEXT_BOXES = "textarea, select, [type=search]";

/**
 * Nothing can be done before the server has said what game it plays.
 * @template {keyof DocumentEventMap} T @param {T} type @param {string} selector
 * @param {(event: DocumentEventMap[T], target: HTMLInputElement) => unknown} handle
 */
function on(type, selector, handle) {
	document.addEventListener(type, (event) => {
		const target = (event.target instanceof Element ? event.target : document.body).closest(selector);
		if (scene && target) handle(event, /** @type {HTMLInputElement} */ (target));
	});
}

/** @param {string} name @param {string | number} value */
const act = (name, value) =>
	effects[name] ? effects[name](`${value}`) : update((now) => actions[name](now, `${value}`));

/** @param {string} address */
function follow(address) {
	let change = null;
	update((now) => {
		change = openAddress(now, address);
		return { game: now.game, ...change, push: false };
	});
	if (!change) openText(new URLSearchParams(`text=${address.slice(1)}`).get("text") ?? "");
}

// A double click or a held key acts once, except on the buttons that step through something.
on("click", "button:not([aria-disabled=true])", ({ detail }, button) => {
	if (detail < 2 || button.matches(".steps")) act(button.name || button.id, button.value);
});
on("input", "select, #filter", (_, { id, value }) => act(id, value));
on("keydown", "*", (event, target) => {
	const { key, repeat, ctrlKey, metaKey } = event;
	if (key === "Enter" && (ctrlKey || metaKey) && target.id === "paste") return $("load").click();
	if (key === "Enter" && repeat && target.matches("button:not(.steps)")) return event.preventDefault();
	// In a picker, a letter would choose the option that begins with it, so letters stay shortcuts.
	const typing = target.matches(TEXT_BOXES) && !(target.matches("select") && /^[a-z]$/i.test(key));
	if (ctrlKey || metaKey || event.altKey || typing) return;
	if (moveFocus(key, scene.setup)) return event.preventDefault();
	const button = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}" i]`);
	if (!(button instanceof HTMLElement)) return;
	event.preventDefault();
	if (!repeat || button.matches(".steps")) button.click();
});
// After a move by mouse the arrow keys should step through the game, so a square takes no focus.
on("mousedown", "#board", (event) => {
	event.preventDefault();
	/** @type {HTMLElement} */ (document.activeElement).blur();
});
on("click", "#chart", (event) => act("scrub", cursorAt(scene, event, true)));
on("pointermove", "#chart", (event) => event.buttons && act("scrub", cursorAt(scene, event, false)));

on("change", "#file", (_, input) => {
	if (input.files?.length) openFile(input.files[0]);
	input.value = ""; // or the same file could not be opened twice
});
on("dragover", "*", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
on("drop", "*", (event) => {
	if (!event.dataTransfer?.files.length) return;
	event.preventDefault();
	openFile(event.dataTransfer.files[0]);
});
on("paste", "*", (event, target) => {
	if (target.matches(TEXT_BOXES) || !event.clipboardData) return;
	event.preventDefault();
	const [file] = event.clipboardData.files;
	return file ? openFile(file) : openText(event.clipboardData.getData("text"));
});
on("copy", "*", (event, target) => {
	if (target.matches(TEXT_BOXES) || !getSelection()?.isCollapsed || !scene.game.transcript()) return;
	event.preventDefault();
	event.clipboardData?.setData("text/plain", scene.game.transcript());
	update(() => ({ copied: true }));
});
addEventListener("hashchange", ({ newURL }) => scene && follow(new URL(newURL).hash));

watch({
	onSetup(setup) {
		const restarted = Boolean(scene);
		followServer(setup);
		if (restarted) return;
		follow(location.hash);
		reopenFile().catch(console.warn);
	},
	onSilence: (silent) => scene && silent !== scene.silent && update(() => ({ silent })),
});
