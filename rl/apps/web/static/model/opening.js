// Putting another game on the board: from an address, or from a file.
import { fromAddress } from "./address.js";
import { Game } from "./game.js";
import { matching } from "./search.js";
import { reseated, seatLabel } from "./seats.js";
import { fits, gameOf } from "./shelf.js";
import { LISTED_AT_ONCE } from "./state.js";
import { BLACK, WHITE } from "./words.js";

/** @param {Scene} scene @param {Game} game @returns {Change} */
export function replaceGame(scene, game) {
	const reviewing = game.reviewing && scene.setup.canReview;
	return { game: game.with({ reviewing }), notice: null, fileMessage: null, push: scene.game.begun };
}

/** Null if the address is some other text. @param {Scene} scene @param {string} address @returns {Change | null} */
export function openAddress(scene, address) {
	const { setup, shelf } = scene;
	const found = fromAddress(address);
	if (!found) return null;
	const { game, fields } = found;
	// An address from the browser's history may be older than the game's entry.
	const own = shelf.find(({ time }) => time === game.id);
	const stored = own && gameOf(own);
	const behind = stored && !game.contains(stored);
	if (own && stored?.contains(game) && (behind || game.mainLine !== stored.mainLine)) {
		return openAddress(scene, own.address);
	}
	if (fields.board && fields.board !== setup.board) {
		const kept = game.id ? " It will be under Earlier games when its board is served." : "";
		const text = `The server now plays ${setup.columns}×${setup.rows} ${setup.game}, and that game is for another board.`;
		return { notice: { text: text + kept } };
	}
	const pickers = reseated(setup, scene.pickers, fields);
	// An address that was typed does not say who played, so its seats stand in.
	const [black, white] = [BLACK, WHITE].map((colour) => seatLabel(pickers, colour));
	const unnamed = !game.opened && !game.header.black && game.lines.flat().some(({ by }) => !by);
	const header = unnamed ? { ...game.header, black, white } : game.header;
	const change = { ...replaceGame(scene, game.with({ header })), pickers };
	const unknown = [fields.against, fields.rival].find(
		(wanted) => wanted && !setup.everyone.some(({ name }) => name === wanted),
	);
	if (unknown) return { ...change, notice: { text: `There is no player “${unknown}” here, so another plays.` } };
	const offered = behind ? own : !game.begun && shelf.find((entry) => entry.live && fits(entry, setup));
	if (!offered) return change;
	const text = behind ? "You have a later version of this game." : "You have an unfinished game.";
	return { ...change, notice: { text, button: "Resume", address: offered.address } };
}

/** @param {string} text @returns {Change} */
export const refusal = (text) => ({ fileMessage: { text, bad: true }, reveal: "file-message" });

/** `file` is the id of the file that lists it, if one does. @param {Scene} scene @param {FileGame} entry */
export function openGame(scene, { error, number, start, moves, opening, notes, ...header }, file = "") {
	if (error) return refusal(error);
	const lines = [moves.map((square) => ({ square, by: "" }))];
	const game = new Game()
		.with({ opened: true, header, start, opening, lines, note: notes.join(" "), file, number: file ? number : 0 })
		.with({ cursor: moves.length, mode: "paused", reviewing: moves.length > 0, retrying: scene.game.retrying });
	// The variations that you have tried in it come back.
	const studied = scene.shelf.map(gameOf).filter((each) => each.file === file && each.number === number);
	const kept = studied.find(({ mainLine }) => mainLine === game.mainLine);
	const row = scene.found.findIndex((each) => each.number === game.number);
	const listed = scene.listed + (row < scene.listed ? 0 : LISTED_AT_ONCE);
	return { ...replaceGame(scene, kept ? game.with({ id: kept.id, lines: kept.lines }) : game), listed };
}

/** Take in a batch of a file's games. @param {Scene} scene @param {GameFile} batch @returns {Change} */
export function addGames(scene, batch) {
	if (batch.total === 1) return { reveal: "table", ...openGame(scene, batch.games[0]) };
	if (batch.id !== scene.file?.id)
		return { file: batch, found: batch.games, filter: "", listed: LISTED_AT_ONCE, fileMessage: null };
	const games = [...scene.file.games, ...batch.games];
	return { file: { ...batch, games }, found: matching(games, scene.filter) };
}
