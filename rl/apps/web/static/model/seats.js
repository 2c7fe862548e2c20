// The server's players, and who is to play each colour.
import { BLACK, sideOf, YOU } from "./words.js";

/** The server's setup, with the names that the page uses. @param {Setup} setup @returns {Setup} */
export function withLabels(setup) {
	const [players, levels] = [setup.players, setup.levels].map((list) =>
		list.map((player) => ({ ...player, label: labelOf(player.name, setup.players) })),
	);
	const everyone = [...players.filter(({ name }) => !levels.some((level) => level.name === name)), ...levels];
	const unit = setup.game === "othello" ? "disc" : "point";
	return { ...setup, players, levels, everyone, unit, board: setup.game + setup.size };
}

// A run is named by its path: keep the last part that differs from the other player's.
/** @param {string} name @param {Player[]} players */
function labelOf(name, players) {
	if (/^level:\d+$/.test(name)) return name.replace("level:", "Level ");
	const other = players.find((player) => player.name !== name)?.name ?? "";
	const [short, otherShort] = [name, other].map((whole, i, both) => {
		if (/^(gtp|nboard):/.test(whole)) return whole.replace(/[^ :]*[\\/]/g, "");
		const [own, others] = [whole, both[1 - i]].map(
			(path) => path.replace(/^search:[^:]*:|\.safetensors$/g, "").match(/[^\\/]+/g) ?? [""],
		);
		const distinct = own.findLast((part, index) => part !== others.at(index - own.length));
		return (whole.match(/^search:[^:]*:/)?.[0] ?? "") + (distinct ?? own.at(-1));
	});
	return short === otherShort ? name : short;
}

/** @param {Setup} setup @returns {Seats} */
export const firstSeats = ({ players }) => ({ you: "black", opponent: players[0], rival: players[players.length - 1] });

// The seats with these in their place, where they are known.
/** @param {Setup} setup @param {Seats} seats @param {Record<string, string | undefined>} names */
export function reseated({ everyone }, seats, { you = "", against, rival }) {
	const [opponent, black] = [against, rival].map((wanted) => everyone.find(({ name }) => name === wanted));
	const side = ["black", "white", "both", "neither"].includes(you) ? you : seats.you;
	return { you: side, opponent: opponent ?? seats.opponent, rival: black ?? seats.rival };
}

/** The computer player that has this colour, or null if you have it. @param {Seats} seats @param {number} colour */
export function seat({ you, opponent, rival }, colour) {
	if (you === "both" || you === sideOf(colour)) return null;
	return you === "neither" && colour === BLACK ? rival : opponent;
}

/** @param {Seats} seats @param {number} colour */
export const seatLabel = (seats, colour) => seat(seats, colour)?.label ?? YOU;
