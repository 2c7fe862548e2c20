// What each button does, under its name or id, and what an answer from the server does. Each gives a change of state.
import { toAddress } from "./address.js";
import { whyNot } from "./commentary.js";
import { Game } from "./game.js";
import { openAddress, openGame, replaceGame } from "./opening.js";
import { Scene } from "./scene.js";
import { matching, neighbour } from "./search.js";
import { firstSeats, reseated } from "./seats.js";
import { gameOf, shelve } from "./shelf.js";
import { LISTED_AT_ONCE } from "./state.js";
import { YOU } from "./words.js";

/** The scene after a change, with its game saved. @param {Scene} scene @param {Change} change */
export function advance(scene, change) {
	const outdated = change.game && { hint: false, guess: "", note: "", copied: false };
	const next = new Scene({ ...scene, ...outdated, ...change });
	if (!next.shown) return next;
	Object.assign(next, shelve(next));
	next.lastGood = next.game;
	return next;
}

/** @param {Scene} scene */
export const addressOf = ({ game, setup, pickers }) => toAddress(game, setup.board, pickers);

// The server has started again, perhaps with other players or another board.
/** @param {Scene} scene @param {Setup} setup @returns {Change} */
export function restarted(scene, setup) {
	const file = setup.board === scene.setup.board ? scene.file : null;
	const empty = { setup, file, answers: new Map(), game: new Game(), lastGood: new Game(), pickers: firstSeats(setup) };
	return { ...empty, ...openAddress(new Scene({ ...scene, ...empty }), addressOf(scene)) };
}

/** @param {Scene} scene @param {Question} question @param {Answer} answer @returns {Change} */
export function answered({ game, lastGood, answers, thinker }, { route, key, body }, answer) {
	const { error, move } = answer;
	if (move) return { game: game.play([{ square: move, by: thinker?.label ?? "" }]) };
	if (error && route === "move") return { game: game.with({ mode: "paused" }), note: error };
	if (!error || route !== "positions") return { answers: new Map(answers).set(key, answer) };
	const fileMessage = { text: `Not shown: ${body.transcript}`, bad: true };
	return { game: lastGood, lastGood: new Game(), notice: { text: `That game cannot be shown: ${error}` }, fileMessage };
}

/** @type {Record<string, (scene: Scene, value: string) => Change | null>} */
export const actions = {
	// Playing. If a game that was over becomes live again, the pickers take the seats that it had.
	square(scene, square) {
		const { game } = scene;
		const note = whyNot(scene, square);
		if (note) return { note, reveal: "words" };
		if (scene.quiz) return { guess: square, note };
		const mode = game.mode === "paused" ? "paused" : "playing";
		return { game: game.play([{ square, by: YOU }]).with({ mode }), notice: null };
	},
	"take-back": ({ game, seats, takeBackTo }) =>
		takeBackTo < 0 ? null : { game: game.takeBack(takeBackTo).waiting(), pickers: seats },
	"play-on"({ game, player, thinker, shown }) {
		// Nobody is thinking until the next position comes, but the button still says Stop.
		if (shown ? thinker : game.mode === "playing") return { game: game.with({ mode: "paused" }) };
		return { game: (player && !game.canGrow ? game.branch() : game).with({ mode: "playing" }) };
	},
	new(scene) {
		const notice = scene.game.begun ? undoable(scene, "New game.") : scene.notice;
		return { ...replaceGame(scene, new Game()), notice, reveal: notice ? "notice" : "table" };
	},
	side: (scene, you) => (you === scene.pickers.you ? null : pick(scene, { you })),
	opponent: (scene, against) => pick(scene, { against }),
	rival: (scene, rival) => pick(scene, { rival }),

	// Looking through the game and its variations.
	first: ({ game }) => ({ game: game.seek(0) }),
	back: ({ game }) => ({ game: game.seek(game.cursor - 1) }),
	forward: ({ game }) => ({ game: game.seek(game.cursor + 1) }),
	last: ({ game }) => ({ game: game.seek(Infinity) }),
	seek: ({ game }, cursor) => ({ game: game.seek(Number(cursor)), reveal: "frame" }),
	scrub: ({ game }, cursor) => ({ game: (game.reviewing ? game.toMainLine() : game).seek(Number(cursor)) }),
	variation({ game }, line) {
		return { game: game.show(game.lines[Number(line)]).seek(Infinity).waiting(), reveal: "frame" };
	},
	"to-game": ({ game }) => ({ game: game.toMainLine() }),
	promote({ game, seats }) {
		return { game: game.show(game.moves, [game.moves, ...game.lines.toSpliced(game.line, 1)]), pickers: seats };
	},
	drop(scene) {
		const game = scene.game.toMainLine(scene.game.lines.toSpliced(scene.game.line, 1));
		// Without its entry the game is saved anew, unless that entry has moves from another tab.
		const shelf = scene.shelf.filter((entry) => entry.time !== game.id || !scene.game.contains(gameOf(entry)));
		return { game, shelf, notice: undoable(scene, "Variation deleted.") };
	},

	// Studying.
	hint: (scene) => ({ ...retried(scene), hint: !scene.hint || Boolean(scene.errors.advice), note: "" }),
	heat: (scene) => ({ ...retried(scene), values: !scene.values }),
	"by-reviewer": ({ byReviewer }) => ({ byReviewer: !byReviewer }),
	review: (scene) => ({ ...retried(scene), game: scene.game.with({ reviewing: !scene.game.reviewing }) }),
	mistakesOf: ({ mistakesOf }, side) => ({ mistakesOf: side === mistakesOf ? "" : side }),
	mistake: ({ game }, ply) => ({
		game: game.toMainLine().seek(Number(ply) - 1),
		reveal: game.retrying ? "table" : "frame",
	}),
	"next-mistake": (scene) => toMistake(scene, scene.game, 1),
	"previous-mistake": (scene) => toMistake(scene, scene.game, -1),
	"try-again"(scene) {
		const game = scene.game.with({ retrying: !scene.game.retrying });
		return game.retrying ? toMistake(scene, game, 0) : { game };
	},
	try({ game, moveReviews }) {
		const line = moveReviews[game.cursor].line.map((square) => ({ square, by: "Reviewer" }));
		return { game: game.play(line).waiting(), reveal: "frame" };
	},

	// Other games.
	undo: (scene) => openAddress(scene, scene.notice?.address ?? ""),
	dismiss: () => ({ notice: null }),
	earlier(scene, address) {
		const change = openAddress(scene, address);
		return { ...change, game: (change?.game ?? scene.game).waiting(), reveal: "frame" };
	},
	choose: (scene, number) => ({ reveal: "table", ...toGame(scene, scene.file?.games[Number(number) - 1]) }),
	"next-game": (scene) => toGame(scene, neighbour(scene, 1)),
	"previous-game": (scene) => toGame(scene, neighbour(scene, -1)),
	filter: ({ file }, filter) => ({ filter, found: matching(file?.games ?? [], filter), listed: LISTED_AT_ONCE }),
	more: ({ listed }) => ({ listed: listed + LISTED_AT_ONCE }),
};

/** @param {Scene} scene @param {string} text */
const undoable = (scene, text) => ({ text, button: "Undo", address: addressOf(scene) });

/** Forget the questions that failed, so that they are asked again. @param {Scene} scene */
const retried = ({ answers }) => ({ answers: new Map([...answers].filter(([, answer]) => !answer.error)) });

/** @param {Scene} scene @param {FileGame} [entry] */
const toGame = (scene, entry) => (entry ? openGame(scene, entry, scene.file?.id) : null);

// A game that has not begun starts again. One that has waits for Play on.
/** @param {Scene} scene @param {Record<string, string>} names */
function pick({ setup, game, pickers }, names) {
	const change = { pickers: reseated(setup, pickers, names) };
	if (!game.begun) return { ...change, game: new Game().with({ reviewing: game.reviewing }) };
	return { ...change, game: names.you ? game.with({ mode: "waiting" }) : game.waiting() };
}

// The next mistake (1), the previous (-1), or this or the next (0). The first follows the last.
/** @param {Scene} scene @param {Game} game @param {number} step */
function toMistake({ studied }, game, step) {
	const main = game.toMainLine();
	const places = studied.map(({ ply }) => ply - 1);
	const place =
		step < 0 ? places.findLast((each) => each < main.cursor) : places.find((each) => each >= main.cursor + step);
	return {
		game: main.seek(place ?? places.at(Math.min(step, 0)) ?? main.cursor),
		reveal: game.retrying ? "table" : "",
	};
}
