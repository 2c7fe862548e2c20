// What each player thinks of the moves on the board, and of the game so far.
import { margin, signed } from "./words.js";

export const BLUNDER = 10; // discs lost

/** The reviewer comes first whenever its advice is on the board. It has no name. @param {Scene} scene */
export function opinionsOf(scene) {
	const { setup, game, plies, ply } = scene;
	if (!scene.values || scene.concealing) return [];
	const named = setup.players
		.filter(({ hasValues }) => hasValues)
		.map((each, i) => ({ ...each, style: `player-${i}` }));
	const reviewer = { name: "", title: "", label: "Reviewer", hasDiscs: true, style: "reviewer" };
	/** @type {(Player & {style: string})[]} */
	const advisers = setup.canReview && (scene.byReviewer || scene.hint || game.reviewing) ? [reviewer, ...named] : named;
	return advisers.map((adviser) => {
		const about = (index = game.cursor) => scene.aboutPosition(index, adviser.name || undefined);
		const advice = ply.turn ? scene.ask("advice", about()) : undefined;
		// The graph's positions are asked about one at a time, after the one on the board.
		const graphed = Boolean(adviser.name && adviser.hasDiscs) && !game.reviewing;
		const earlier = graphed ? plies.filter(({ turn }) => turn).map((_, i) => scene.known("advice", about(i))) : [];
		if ((advice || !ply.turn) && earlier.includes(undefined)) scene.ask("advice", about(earlier.indexOf(undefined)));
		const points = earlier.map(tried).flatMap(([best], i) => (best ? [[i, plies[i].turn * best[1]]] : []));
		return { ...adviser, graphed, points, moves: ranked(advice), pending: !advice, untried: advice?.untried ?? [] };
	});
}

// Moves and their values, the best first. A table has no opinion of a move that it never tried.
/** @param {Answers["advice"]} [advice] */
const tried = (advice) =>
	Object.entries(advice?.discs ?? advice?.values ?? {})
		.filter(([move]) => !advice?.untried?.includes(move))
		.sort(([, a], [, b]) => b - a);

/** Each move's value as text, and its cost from 0 (the best) to 1. @param {Answers["advice"]} [advice] */
function ranked(advice) {
	const moves = tried(advice);
	const values = moves.map(([, value]) => value);
	const range = advice?.discs ? BLUNDER : values[0] - Math.min(...values) || 1;
	return new Map(
		moves.map(([move, value]) => {
			const text = advice?.discs ? margin(value, advice.exact) : signed(value, values.every(Number.isInteger) ? 0 : 2);
			return [move, { text, cost: Math.min(1, (values[0] - value) / range) }];
		}),
	);
}
