// A game and its variations. Methods return a new game and change nothing.
import { YOU } from "./words.js";

/** How many first moves two lines share. @param {Move[]} moves @param {Move[]} others */
export function sharedLength(moves, others) {
	const index = moves.findIndex(({ square }, i) => square !== others[i]?.square);
	return index < 0 ? moves.length : index;
}

/** @param {Move[]} moves @param {Move[]} first */
const startsWith = (moves, first) => sharedLength(first, moves) === first.length;

export class Game {
	id = 0; // its entry among the earlier games, once it has one
	start = ""; // the first position, if it is not the usual one
	/** @type {Move[][]} The main line, then the variations, each with all its moves from the start. */
	lines = [[]];
	line = 0; // the index of the line that is shown
	cursor = 0; // how many of its moves are on the board
	/** @type {"playing" | "waiting" | "paused"} Play on ends both of the last two, and your next move ends waiting. */
	mode = "playing";
	reviewing = false;
	retrying = false; // Try again: the better move is hidden at each mistake
	header = { black: "", white: "", result: "", event: "", date: "" };
	opened = false; // it came from a file or a paste
	analysis = false; // its main line is no longer the one that was recorded
	opening = 0; // how many moves were given as an opening; these are not mistakes
	file = ""; // the id of the file that lists it
	number = 0; // its number there
	note = ""; // what was odd about its text

	/** @param {Partial<Game>} change @returns {Game} */
	with(change) {
		return Object.assign(new Game(), this, change);
	}

	get moves() {
		return this.lines[this.line];
	}

	/** How many moves the shown line shares with the main line. */
	get fork() {
		return sharedLength(this.moves, this.lines[0]);
	}

	get mainLine() {
		return this.transcript(this.lines[0]);
	}

	/** Whether a move now would lengthen the shown line. A game that was opened with a result never changes. */
	get canGrow() {
		return this.cursor === this.moves.length && (this.line > 0 || !this.header.result);
	}

	/** The computer's first move alone does not count, since a new game soon has that. */
	get begun() {
		return this.opened || Boolean(this.start) || this.lines.flat().some(({ by }, i) => i > 0 || !by || by === YOU);
	}

	transcript(moves = this.moves) {
		return [this.start, ...moves.map(({ square }) => square)].join(" ").trim();
	}

	/** Whether this game has every line of the other. @param {Game} other */
	contains(other) {
		return this.start === other.start && other.lines.every((moves) => this.lines.some((own) => startsWith(own, moves)));
	}

	/** The same, but the computer does not move until it is asked to. */
	waiting() {
		return this.mode === "playing" ? this.with({ mode: "waiting" }) : this;
	}

	/** @param {number} cursor */
	seek(cursor) {
		return this.with({ cursor: Math.max(0, Math.min(this.moves.length, cursor)) });
	}

	// Put the first of these moves on the board. They lengthen the line, follow a line, or start one.
	/** @param {Move[]} added */
	play(added) {
		const moves = [...this.moves.slice(0, this.cursor), ...added];
		if (this.canGrow) return this.show(moves, this.lines.with(this.line, moves)).seek(this.cursor + 1);
		const known = [this.moves, ...this.lines].find((line) => startsWith(line, moves));
		return (known ? this.show(known) : this.show(moves, [...this.lines, moves])).seek(this.cursor + 1);
	}

	/** Start a variation here, as yet with no move of its own. */
	branch() {
		const moves = this.moves.slice(0, this.cursor);
		return this.show(moves, [...this.lines, moves]);
	}

	/** Return to this many moves. Those that the main line loses stay, as a variation. @param {number} length */
	takeBack(length) {
		const moves = this.moves.slice(0, length);
		return (this.canGrow && !this.line ? this.show(moves, [moves, ...this.lines]) : this).seek(length);
	}

	/** Return to where the shown line leaves the main line. */
	toMainLine(lines = this.lines) {
		return this.show(lines[0], lines).seek(Math.min(this.cursor, this.fork));
	}

	/** Show one of these lines, and drop each other variation that a line repeats. @param {Move[]} shown */
	show(shown, lines = this.lines) {
		const kept = [...lines];
		for (const moves of lines.slice(1)) {
			const repeated = kept.some((other) => other !== moves && startsWith(other, moves));
			if (repeated && moves !== shown) kept.splice(kept.indexOf(moves), 1);
		}
		const game = this.with({ lines: kept, line: kept.indexOf(shown) });
		if (lines[0] === this.lines[0]) return game;
		const analysis = this.analysis || (this.opened && Object.values(this.header).some(Boolean));
		return game.with({ analysis, note: "", header: { ...this.header, result: "" } });
	}
}
