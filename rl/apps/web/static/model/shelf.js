// The earlier games: one entry a game, the newest first. A game is saved as it is played.
import { fromAddress, toAddress } from "./address.js";
import { Game } from "./game.js";

const MOST = 100;

/** @param {Entry} entry */
export const gameOf = ({ address }) => fromAddress(address)?.game ?? new Game();

/** @param {Entry} entry @param {Setup} setup */
export const fits = ({ address }, { board }) => address.includes(`&board=${board}&`);

/** The game with its id, and the shelf with the game on it. No entry loses a move. @param {Scene} scene */
export function shelve({ setup, game, shelf, pickers, players, result }) {
	const untouched = game.number && !game.id && game.lines.length === 1 && !game.moves.some(({ by }) => by);
	if (!game.begun || untouched) return {}; // a file's list has its own games
	const own = shelf.find(({ time }) => time === game.id);
	const stored = own && gameOf(own);
	const grown = !stored?.contains(game);
	if (stored && !grown && !game.contains(stored)) return {}; // another tab has played on

	// A live game takes the place of its own entry. Any game takes that of one with the same players and main line.
	const replaced = shelf.filter((entry) => {
		const alike = entry.players === players && entry.result === result && (result || game.opened || !game.id);
		const old = fits(entry, setup) && (entry === own ? stored : alike && gameOf(entry));
		return old && game.contains(old) && (old.mainLine === game.mainLine || (entry === own && !entry.result));
	});
	const time = replaced.at(-1)?.time ?? ((!own && game.id) || Math.max(Date.now(), (shelf[0]?.time ?? 0) + 1));
	const kept = game.with({ id: time });
	const live = !result && !game.opened && (grown || Boolean(own?.live || own?.result));
	const others = shelf
		.filter((entry) => !replaced.includes(entry))
		.map((each) => ({ ...each, live: each.live && !live }));
	const saved = { time, address: toAddress(kept, setup.board, result ? undefined : pickers), players, result, live };
	return { game: kept, shelf: [saved, ...others].sort((a, b) => b.time - a.time).slice(0, MOST) };
}
