// The earlier games: one entry a game, the newest first. A game is saved as it is played.
import { fromAddress, toAddress } from "./address.js";

const MOST = 100;

// The game with its id, and the shelf with the game on it. No entry loses a move.
/** @param {Scene} scene @returns {Change} */
export function shelve({ setup, game, shelf, pickers, players, result }) {
	const untouched = game.number && !game.id && game.lines.length === 1 && !game.moves.some(({ by }) => by);
	if (!game.begun || untouched) return {}; // a file's list has its own games
	const entry = shelf.find((each) => {
		if (game.id) return each.time === game.id;
		const alike = each.players === players && (each.result ?? "") === result && fromAddress(each.address);
		return alike && alike.fields.board === setup.board && alike.game.contains(game) && game.contains(alike.game);
	});
	const old = entry && fromAddress(entry.address)?.game;
	if (old?.contains(game) && !game.contains(old)) return {}; // another tab has played on
	// A game that is over keeps its entry, and what is made of it gets a new one.
	const inPlace =
		!old || (game.contains(old) && (!entry.result || old.transcript(old.lines[0]) === game.transcript(game.lines[0])));
	const time = (inPlace && (entry?.time ?? game.id)) || Math.max(Date.now(), (shelf[0]?.time ?? 0) + 1);
	const kept = game.with({ id: time });
	const live = !result && !game.opened;
	const others = shelf.filter((each) => each.time !== time).map((each) => ({ ...each, live: each.live && !live }));
	const saved = { time, address: toAddress(kept, setup.board, result ? undefined : pickers), players, result, live };
	return { game: kept, shelf: [saved, ...others].sort((a, b) => b.time - a.time).slice(0, MOST) };
}

// What an address holds, or the same game from the shelf if it has gone on since.
/** @param {Entry[]} shelf @param {string} address */
export function latest(shelf, address) {
	const found = fromAddress(address);
	const entry = shelf.find(({ time }) => time === found?.game.id);
	const kept = entry && fromAddress(entry.address);
	return found && kept?.game.contains(found.game) && !found.game.contains(kept.game) ? kept : found;
}
