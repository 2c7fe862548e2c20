// The numbered list of moves, with passes, and the variations.
import { sharedLength } from "../model/game.js";
import { severity } from "../model/scene.js";
import { colourName, lost, sideOf, WHITE } from "../model/words.js";
import { $, button, classes, html, scrollWithin, show, write } from "./dom.js";

let followed = ""; // the move that the list last scrolled to

/** @param {Scene} scene */
export function drawMoves({ game, plies, moveReviews, review, copied }) {
	const { moves, cursor, lines, fork } = game;
	const marks = moveReviews.map((each, index) => severity(each, index < fork ? review : undefined));
	const tabStop = marks[cursor] ? cursor : Math.max(0, cursor - 1);
	// A pass takes a cell, so that each colour keeps its columns.
	const cells = plies.map(({ turn, passed }, index) => {
		const pass = { class: "pass", tabindex: -1, title: `${colourName(-turn)} has no move` };
		const before = passed ? button("seek", index, pass, "pass") : !index && turn === WHITE && html("span");
		if (!moves[index]) return before;
		const mark = marks[index] ?? "";
		const style = `${sideOf(turn)} ${mark} ${classes({ tried: index >= fork, next: index === cursor })}`;
		const attributes = { class: style, "aria-current": index === cursor - 1, tabindex: index === tabStop ? 0 : -1 };
		const text = [
			html("small", {}, `${index + 1}.`),
			` ${moves[index].square} `,
			mark && html("em", {}, lost(moveReviews[index])),
		];
		// A marked move leads to the position in which it was made, where the better one can be seen.
		return [before, button("seek", mark ? index : index + 1, attributes, text)];
	});
	const variations = lines.map((line, index) => {
		const from = sharedLength(line, lines[0]);
		const own = line.slice(from).map(({ square }) => ` ${square}`);
		const label = [html("span", {}, `${from + 1}.`, own), html("small", {}, "variation")];
		return own.length && button("variation", index, { "aria-current": index === game.line }, label);
	});
	write({ moves: cells, variations, transcript: game.transcript(), copy: copied ? "Copied" : "Copy" });
	show({ "variation-tools": game.line });
	// The list scrolls with the game, and takes the focus along if it has it.
	const current = followed !== `${game.line} ${cursor}` && scrollWithin($("moves"), "[tabindex='0']");
	if (current && $("moves").contains(document.activeElement)) current.focus({ preventScroll: true });
	followed = `${game.line} ${cursor}`;
}
