// Drawing the whole page from one scene. No state is read back from the page.
import { comment, headline, outcome, passNote } from "../model/commentary.js";
import { BLACK, sideOf, WHITE } from "../model/words.js";
import { drawBoard } from "./board.js";
import { $, choose, enable, html, press, show, write } from "./dom.js";
import { drawGraph } from "./graph.js";
import { drawLists } from "./lists.js";
import { drawMoves } from "./moves.js";
import { drawReview } from "./review.js";
import { drawValues } from "./values.js";

const PARTS = [drawSides, drawBoard, drawStatus, drawControls, drawSeats, drawMoves, drawReview, drawGraph, drawValues];

/** @type {HTMLElement[]} The elements that had the focus, the latest first. */
let recent = [];
document.addEventListener("focusin", ({ target }) => {
	recent = [...new Set([/** @type {HTMLElement} */ (target), ...recent])].slice(0, 12);
});

/** @param {Scene} scene */
export function draw(scene) {
	const { notice, silent } = scene;
	const focused = document.activeElement;
	document.body.setAttribute("aria-busy", `${scene.questions.length > 0}`);
	show({ notice, undo: notice?.button });
	write({ "notice-text": notice?.text, undo: notice?.button });
	drawLists(scene);
	// The position usually arrives within milliseconds, and until then the last one stays.
	if (scene.shown) for (const part of PARTS) part(scene);
	if (silent) write({ status: "Waiting for the server…", note: "Is flipq serve running? Your game is kept." });
	$("table").dataset.mood = silent ? "waiting" : scene.note ? "refused" : scene.thinker ? "thinking" : "";
	// If the focused element has gone, the focus goes back to the one before.
	if (focused?.getClientRects().length) return;
	(recent.find((element) => element.getClientRects().length) ?? $("new")).focus({ preventScroll: true });
}

/** @param {Scene} scene */
function drawStatus(scene) {
	const { game, ply } = scene;
	// A new id makes a new element, which restarts its fading.
	const passing = ply.passed && game.canGrow && html("p", { id: `pass-${game.cursor}` }, passNote(scene));
	const ended = !ply.turn && !(game.opened && game.reviewing) && html("p", { id: "result" }, outcome(scene));
	write({ status: headline(scene), note: comment(scene), banner: passing || ended });
}

/** @param {Scene} scene */
function drawSides(scene) {
	const { setup, game, ply, header } = scene;
	for (const colour of [BLACK, WHITE]) {
		const [id, discs] = [sideOf(colour), ply.cells.filter((cell) => cell === colour).length];
		write({ [`${id}-name`]: scene.sideName(colour), [`${id}-count`]: `${discs}` });
		$(`${id}-side`).classList.toggle("to-move", ply.turn === colour);
	}
	const searching = setup.players.some(({ usesSearch }) => usesSearch) ? ", with search" : "";
	write({
		recorded: game.line || game.analysis ? "Analysis" : header.result && `Result: ${header.result}`,
		event: [header.event, header.date].filter(Boolean).join(", "),
		about: `${setup.columns}×${setup.rows} ${setup.game}: ${setup.players.map(({ name }) => name).join(" and ")}${searching}`,
	});
}

/** @param {Scene} scene */
function drawControls({ setup, game, ply, thinker, canPlayOn, hint, takeBackTo }) {
	const [behind, ahead] = [game.cursor > 0, game.cursor < game.moves.length];
	enable({ first: behind, back: behind, forward: ahead, last: ahead, "take-back": takeBackTo >= 0 });
	enable({ hint: setup.canReview && ply.turn && !thinker, "play-on": thinker || canPlayOn, "to-game": game.line });
	press({ hint });
	write({ "play-on": canPlayOn ? "Play on" : "Stop" });
}

/** @param {Scene} scene */
function drawSeats({ setup, pickers: { you, opponent, rival } }) {
	for (const side of $("sides").children) side.setAttribute("aria-pressed", `${side.getAttribute("value") === you}`);
	const options = () =>
		setup.everyone.map(({ name, label, title }) => html("option", { value: name }, label, title && `: ${title}`));
	write({ opponent: options(), rival: options(), "opponent-label": you === "neither" ? "White" : "Against" });
	choose({ opponent: opponent.name, rival: rival.name });
	$("opponent").toggleAttribute("disabled", you === "both");
	show({ "rival-seat": you === "neither" });
}
