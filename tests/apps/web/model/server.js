// A stand-in for the server: plain Othello, players that take the first legal move, and reviews from a table.
const LETTERS = "abcdefgh";
const STEPS = [-1, 0, 1].flatMap((down) => [-1, 0, 1].map((right) => [down, right]));

export class Server {
	losses = {}; // such as { "2. c1": 18 }; every other move loses nothing
	untried = []; // the moves that the player "table" has never tried
	holding = []; // the routes that do not answer yet
	failing = []; // the routes that answer with an error

	constructor(size = 4, names = ["naive"]) {
		this.size = size;
		const players = names.map((name) => ({ name, title: "", hasValues: name === "table" }));
		const levels = [1, 5, 7].map((level) => ({ name: `level:${level}`, title: "" }));
		this.setup = { game: "othello", size, columns: size, rows: size, players, levels, canReview: true };
	}

	answer({ route, body }) {
		if (this.failing.includes(route)) return { error: "It failed." };
		const moves = body.transcript.split(" ").filter(Boolean);
		const plies = this.replay(moves);
		if (!plies) return { error: "That is not a legal move." };
		return this[route](plies, moves, body);
	}

	positions(plies) {
		const { cells, turn } = plies.at(-1);
		const margin = cells.reduce((sum, cell) => sum + cell);
		const result = turn ? null : `Black is ${margin} ahead.`;
		return { plies, result, scored: result, margin };
	}

	move(plies) {
		return { move: plies.at(-1).legal[0] };
	}

	advice(plies, _, { name }) {
		const { legal } = plies.at(-1);
		const discs = Object.fromEntries(legal.map((move) => [move, name && this.untried.includes(move) ? 0 : -2]));
		return { discs, values: discs, exact: false, line: [legal[0]], untried: name ? this.untried : [] };
	}

	review(plies, moves) {
		const reviews = moves.map((move, i) => {
			const lost = (square) => this.losses[`${i + 1}. ${square}`] ?? 0;
			const best = lost(move) ? plies[i].legal.find((square) => !lost(square)) : move;
			const discs = { discs: -lost(move), best_discs: 0, discs_lost: lost(move), exact: true };
			return { ply: i + 1, colour: plies[i].turn > 0 ? "black" : "white", move, best, line: [best], ...discs };
		});
		return { moves: reviews };
	}

	/** Every position of a game, or null if a move is not legal. */
	replay(moves) {
		const { size } = this;
		const names = Array.from({ length: size * size }, (_, i) => LETTERS[i % size] + (Math.floor(i / size) + 1));
		const centre = ((size + 1) * (size - 2)) / 2;
		const first = { [centre]: -1, [centre + 1]: 1, [centre + size]: 1, [centre + size + 1]: -1 };
		const plyOf = (cells, next) => {
			const legalFor = (colour) => names.filter((_, i) => this.flips(cells, i, colour).length);
			const turn = [next, -next].find((colour) => legalFor(colour).length) ?? 0;
			return { cells, turn, passed: turn === -next, legal: turn ? legalFor(turn) : [] };
		};
		const start = names.map((_, i) => first[i] ?? 0);
		const plies = [plyOf(start, 1)];
		for (const move of moves) {
			const { cells, turn, legal } = plies.at(-1);
			if (!legal.includes(move)) return null;
			const changed = [names.indexOf(move), ...this.flips(cells, names.indexOf(move), turn)];
			const after = cells.map((cell, i) => (changed.includes(i) ? turn : cell));
			plies.push(plyOf(after, -turn));
		}
		return plies;
	}

	flips(cells, index, colour) {
		const { size } = this;
		const at = (row, column) => (column >= 0 && column < size ? cells[row * size + column] : 0);
		return (cells[index] ? [] : STEPS).flatMap(([down, right]) => {
			const trapped = [];
			let [row, column] = [Math.floor(index / size) + down, (index % size) + right];
			for (; at(row, column) === -colour; row += down, column += right) trapped.push(row * size + column);
			return at(row, column) === colour ? trapped : [];
		});
	}
}
