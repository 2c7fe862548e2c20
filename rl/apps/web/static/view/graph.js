// The graph of Black's expected margin through the game.
import { severity } from "../model/scene.js";
import { lost, signed } from "../model/words.js";
import { $, show, svg, write } from "./dom.js";

const [WIDTH, HEIGHT] = [340, 160]; // as in the element's viewBox
const [LEFT, RIGHT, TOP, BOTTOM] = [30, WIDTH - 8, 8, HEIGHT - 18];
const NEAR = 14; // a click this close to a mistake goes to it
const Y_LIMITS = [2, 4, 8, 16, 24, 32, 48, 64];

/** @param {Scene} scene */
export function drawGraph(scene) {
	const { game, review, setup } = scene;
	const { series, x, y, yLimit } = plotOf(scene);
	/** @param {number[][]} points */
	const trace = (points) => points.map(([index, value]) => `${x(index)},${y(value)}`).join(" ");
	const area = trace([[0, 0], ...reviewed(review.moves), [review.moves.length, 0]]);
	const levels = [1, 0.5, 0, -0.5, -1].map((share) => share * yLimit);
	const tens = [0, 10, 20, 30, 40, 50, 60].filter((index) => x(index) <= RIGHT + 1);
	// A mistake is drawn at the position in which it was made. A diamond marks where the result turned.
	const dots = scene.mistakes.map((each) => {
		const [cx, cy] = [x(each.ply - 1), y(before(each))];
		const style = `dot ${severity(each, review)}`;
		const title = svg("title", {}, `${each.ply}. ${each.move} ${lost(each)}`);
		if (each.ply !== review.turning_ply) return svg("circle", { class: style, cx, cy, r: 3.5 }, title);
		return svg("path", { class: style, d: `M${cx} ${cy - 7}l7 7l-7 7l-7 -7z` }, title);
	});
	const chart = [
		svg("rect", { x: LEFT, y: TOP, width: RIGHT - LEFT, height: BOTTOM - TOP, rx: 3 }),
		["black", "white"].map((side) => svg("polygon", { class: side, points: area })),
		levels.map((level) => svg("line", { x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) })),
		levels.map((level) => svg("text", { class: "level", x: LEFT - 4, y: y(level) + 3.5 }, signed(level))),
		tens.map((index) => svg("text", { class: "ply", x: x(index), y: HEIGHT - 4 }, `${index}`)),
		svg("text", { class: "leader", x: LEFT + 5, y: TOP + 12 }, `Black ahead, in ${setup.unit}s`),
		svg("text", { class: "leader", x: LEFT + 5, y: BOTTOM - 5 }, "White ahead"),
		series.map(({ points, style }) => svg("polyline", { points: trace(points), class: style })),
		svg("line", { class: "cursor", x1: x(game.cursor), x2: x(game.cursor), y1: TOP, y2: BOTTOM }),
		dots,
	];
	show({ chart: series.length });
	write({ chart });
}

/** The number of moves played at the pointer. @param {Scene} scene @param {MouseEvent} event @param {boolean} snap */
export function cursorAt(scene, event, snap) {
	const box = $("chart").getBoundingClientRect();
	const [left, top] = [event.clientX - box.left, event.clientY - box.top].map((at) => (at * WIDTH) / box.width);
	const { x, y } = plotOf(scene);
	const distances = scene.mistakes.map((each) => Math.hypot(x(each.ply - 1) - left, y(before(each)) - top));
	const nearest = snap && scene.mistakes[distances.indexOf(Math.min(NEAR, ...distances))];
	return nearest ? nearest.ply - 1 : Math.round((left - LEFT) / (x(1) - LEFT));
}

// The scales, and lines of [moves played, Black's margin]: the review and its variation, or else each player's.
/** @param {Scene} scene */
function plotOf({ setup, game, plies, review, moveReviews, opinions }) {
	const tried = game.line ? reviewed(moveReviews).slice(game.fork) : [];
	const judged = [
		{ style: "reviewer", points: reviewed(review.moves) },
		{ style: "tried", points: tried },
	];
	const series = game.reviewing ? judged : opinions.filter(({ graphed }) => graphed);
	const span = plies[0]?.cells.filter((cell) => !cell).length || 1;
	const sizes = series.flatMap(({ points }) => points.map(([, value]) => Math.abs(value)));
	const largest = Math.max(Math.min(8, setup.maxMargin), ...sizes);
	const yLimit = Y_LIMITS.find((candidate) => candidate >= largest) ?? Math.ceil(largest);
	const x = (index = 0) => LEFT + (index / span) * (RIGHT - LEFT);
	const y = (value = 0) => TOP + ((1 - value / yLimit) * (BOTTOM - TOP)) / 2;
	return { series, x, y, yLimit };
}

/** Black's margin before a move, or after it if `discs` is given. @param {MoveReview} moveReview */
const before = ({ colour, best_discs }, discs = best_discs) => (colour === "black" ? discs : -discs);

/** @param {MoveReview[]} moveReviews */
const reviewed = (moveReviews) => [
	...moveReviews.map((each) => [each.ply - 1, before(each)]),
	...moveReviews.slice(-1).map((last) => [last.ply, before(last, last.discs)]),
];
