// The board: one button a square, with its disc and its marks.
import { severity } from "../model/scene.js";
import { lost, sideOf } from "../model/words.js";
import { $, button, classes, html, write } from "./dom.js";

/** @type {Record<string, number[]>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

let tabStop = 0; // the one square that Tab reaches

/** @param {Scene} scene */
export function drawBoard(scene) {
	const { setup, ply, opinions, game, advice } = scene;
	// The reviewer's values are shown alone, since another player may prefer another move.
	const shown = (opinions[0]?.name ? opinions : opinions.slice(0, 1)).filter(
		({ moves, untried }) => moves.size || untried.length,
	);
	const judged = scene.guessReview ?? scene.moveReviews[game.cursor];
	const best = scene.concealing ? "" : judged && !judged.given && !scene.hint ? judged.best : advice?.line[0];
	if (tabStop >= ply.cells.length) tabStop = 0;
	document.body.style.cssText = `--columns: ${setup.columns}; --rows: ${setup.rows}`;
	$("board").className = classes({ playable: !scene.thinker, "white-moves": ply.turn < 0, starred: setup.size === 8 });
	write({ board: ply.cells.map((_, index) => square(scene, index, shown, best)) });
}

/** Move the focus if this is an arrow key on the board. @param {string} key @param {Setup} setup */
export function moveFocus(key, { rows, columns }) {
	const squares = [...$("board").querySelectorAll("button")];
	const index = squares.findIndex((each) => each.matches(":focus"));
	if (index < 0 || !(key in ARROWS)) return false;
	const row = Math.floor(index / columns) + ARROWS[key][0];
	const column = (index % columns) + ARROWS[key][1];
	tabStop = row >= 0 && row < rows && column >= 0 && column < columns ? row * columns + column : index;
	for (const [i, each] of squares.entries()) each.tabIndex = i === tabStop ? 0 : -1;
	squares[tabStop].focus();
	return true;
}

/** @param {Scene} scene @param {number} index @param {Opinion[]} opinions @param {string} [best] */
function square(scene, index, opinions, best) {
	const { setup, ply, game } = scene;
	const row = Math.floor(index / setup.columns) + 1;
	const letter = "abcdefgh"[index % setup.columns];
	const name = letter + row;
	const colour = ply.cells[index] ? sideOf(ply.cells[index]) : "empty";
	const legal = ply.legal.includes(name);
	// Blue is the best move and orange a costly one, which also reads with red-green colour blindness.
	const labels = (legal ? opinions : []).map(({ moves, style }) => {
		const value = moves.get(name);
		const heat = value ? Math.ceil(4 * value.cost) : "";
		return html("span", { class: `value ${style}`, "data-heat": heat }, value?.text ?? "?");
	});
	const tag = tagOf(scene, name, name === best, labels.length > 0);
	const [last, played] = [-1, 0].map((offset) => name === game.moves[game.cursor + offset]?.square);
	const marks = [tag, ...labels].map((each) => each?.textContent);
	const words = [name, legal ? "legal move" : colour, played && "played", ...marks];
	const attributes = {
		class: `square ${colour} ${classes({ legal, last, played, best: name === best, valued: labels.length })}`,
		"data-square": name,
		tabindex: index === tabStop ? 0 : -1,
		"aria-label": words.filter(Boolean).join(", "),
	};
	const edges = [
		row === 1 && html("small", { class: "column" }, letter),
		letter === "a" && html("small", { class: "row" }, `${row}`),
	];
	return button("square", name, attributes, html("i", { class: "disc" }), edges, labels, tag);
}

// The cost of the last move or of the next one, or "best".
/** @param {Scene} scene @param {string} name @param {boolean} best @param {boolean} valued */
function tagOf({ moveReviews, game, guessReview }, name, best, valued) {
	const [last, next] = [moveReviews[game.cursor - 1], moveReviews[game.cursor]];
	const ahead = valued || best ? undefined : [guessReview, next].find((each) => each?.move === name && each.discs_lost);
	const costly = name === last?.move && severity(last) ? last : ahead;
	if (costly) return html("b", { class: `tag cost ${severity(costly)}` }, lost(costly));
	return best && !valued ? html("b", { class: "tag" }, "best") : null;
}
