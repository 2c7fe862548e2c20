// The tab's current scene. Each change is saved, written in the address, put to the server and drawn.
import { addressOf, advance, answered, restarted } from "./model/actions.js";
import { Scene } from "./model/scene.js";
import { withLabels } from "./model/seats.js";
import { State } from "./model/state.js";
import { setQuestions } from "./server/questions.js";
import { $ } from "./view/dom.js";
import { draw } from "./view/draw.js";

const SHELF_KEY = "flipq.games.1"; // the number is the version of what is stored

/** @type {Scene} Undefined until the server has said what game it plays. */
export let scene;
let retry = 0;

/** @param {(scene: Scene) => Change | null} action */
export function update(action) {
	// Other tabs share the shelf. With storage switched off, it lasts as long as the tab.
	scene.shelf = attempt(() => JSON.parse(localStorage[SHELF_KEY])) ?? scene.shelf;
	const before = scene;
	const { push, reveal, ...change } = action(scene) ?? {};
	scene = advance(scene, change);
	if (scene.shelf !== before.shelf) attempt(() => localStorage.setItem(SHELF_KEY, JSON.stringify(scene.shelf)));
	if (push) attempt(() => history.pushState(null, "", location.href));
	if (addressOf(scene) !== addressOf(before) || change.game) showAddress();
	setQuestions(scene.questions, (question, answer) => update((now) => answered(now, question, answer)));
	draw(scene);
	if (reveal) $(reveal).scrollIntoView({ block: "nearest" });
}

/** The server has started, or started again. @param {Setup} served */
export function followServer(served) {
	const setup = withLabels(served);
	setQuestions([]);
	if (scene) update((now) => restarted(now, setup));
	else scene = new Scene({ ...new State(setup), values: setup.players.length > 1 });
}

// Browsers refuse an address that changes too often. A reload meanwhile finds the game on the shelf.
function showAddress() {
	clearTimeout(retry);
	attempt(() => history.replaceState(null, "", addressOf(scene)));
	if (location.hash !== addressOf(scene)) retry = setTimeout(showAddress, 1000);
}

/** Use the browser's storage or history, which may refuse. @template T @param {() => T} use */
function attempt(use) {
	try {
		return use();
	} catch {
		return undefined;
	}
}
