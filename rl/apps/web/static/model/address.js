// A game as the end of the page's address, such as #f5d6c3&board=othello8&you=white&against=level:3
// Each variation is a `try`. Each line has a `by`, with a digit a move, which counts among the `name`s.
import { Game } from "./game.js";

/** @param {Game} game @param {string} board @param {Seats} [seats] */
export function toAddress({ lines, line, cursor, reviewing, header, ...others }, board, seats) {
	const names = [...new Set(["", ...lines.flat().map(({ by }) => by)])];
	const [moves, ...variations] = lines.map((each) => each.map(({ square }) => square).join(""));
	const seated = seats && {
		you: seats.you,
		against: seats.opponent.name,
		rival: seats.you === "neither" && seats.rival.name,
	};
	const shown = { line, at: cursor < lines[line].length && `${cursor}`, review: reviewing };
	const fields = [
		...Object.entries({ board, ...seated, ...shown, ...others, ...header }),
		...variations.map((variation) => ["try", variation || "-"]),
		...names.map((name) => ["name", name]),
		...lines.map((each) => ["by", names[1] && `${each.map(({ by }) => names.indexOf(by).toString(36)).join("")}.`]),
	];
	const query = new URLSearchParams(fields.flatMap(([name, value]) => (value ? [[`${name}`, `${value}`]] : [])));
	return `#${moves}&${query}`.replaceAll("%3A", ":");
}

/** The game, and the address's fields by name. Null if the address is some other text. @param {string} address */
export function fromAddress(address) {
	const [, moves, rest] = address.match(/^#?((?:[a-h][1-8])*)(?:&(.*))?$/i) ?? [];
	if (moves === undefined) return null;
	const query = new URLSearchParams(rest);
	const fields = Object.fromEntries(query);
	const names = ["", ...query.getAll("name")];
	const lines = [moves, ...query.getAll("try")].map((text, line) => {
		const digits = query.getAll("by")[line] ?? "";
		return (text.toLowerCase().match(/\w.?/g) ?? []).map((square, i) => ({
			square,
			by: names[parseInt(digits[i], 36)] ?? "",
		}));
	});
	const { start = "", file = "", note = "", black = "", white = "", result = "", event = "", date = "" } = fields;
	const [id, number, opening, line, at] = ["id", "number", "opening", "line", "at"].map(
		(name) => /^\d{1,14}$/.exec(fields[name])?.[0],
	);
	const [opened, analysis, reviewing, retrying] = ["opened", "analysis", "review", "retrying"].map((name) =>
		Boolean(fields[name]),
	);
	// An address with only moves is a game to look at. Stored games may say `paused` or `held` for their mode.
	const waits = fields.mode === "waiting" || fields.held || (moves && rest === undefined);
	const mode = fields.mode === "paused" || fields.paused ? "paused" : waits ? "waiting" : "playing";
	const game = new Game()
		.with({ start, file, note, lines, mode, opened, analysis, reviewing, retrying })
		.with({ id: Number(id ?? 0), number: Number(number ?? 0), opening: Number(opening ?? 0) })
		.with({ line: Number(line) < lines.length ? Number(line) : 0, header: { black, white, result, event, date } });
	return { game: game.seek(Number(at ?? Infinity)), fields };
}
