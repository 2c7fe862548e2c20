// Games to open: those of a file, and the earlier games.

import { detailOf, neighbour, titleOf } from "../model/search.js";
import { fits, gameOf } from "../model/shelf.js";
import { count } from "../model/words.js";
import { $, button, choose, classes, enable, html, scrollWithin, show, write } from "./dom.js";

const DATE = new Intl.DateTimeFormat([], { dateStyle: "short", timeStyle: "short" });

/** @type {Partial<Scene>} A file's list is long, so it is drawn only when it has changed. */
let drawn = {};

/** @param {string} title @param {string} detail @param {string} result */
const cells = (title, detail, result) => [
	html("span", {}, title, " ", html("small", {}, detail)),
	html("b", {}, result),
];

/** @param {Scene} scene */
export function drawLists(scene) {
	const { setup, game, file, fileMessage, found, listed, chosen } = scene;
	const shelf = scene.shelf.flatMap((entry) => {
		if (!fits(entry, setup)) return [];
		const { address, time, players, result } = entry;
		const { header, analysis, lines } = gameOf(entry);
		const title = players ?? `${header.black || "Black"} – ${header.white || "White"}`;
		const date = (analysis ? "analysis, " : "") + DATE.format(time);
		const row = cells(title, date, result || count(Math.max(...lines.map(({ length }) => length)), "move"));
		return [button("earlier", `${address}&id=${time}`, { "aria-current": time === game.id }, row)];
	});
	write({ shelf, "file-message": fileMessage?.text ?? game.note });
	$("file-message").className = classes({ bad: fileMessage?.bad });
	show({ earlier: shelf.length, chooser: file, stepper: file, more: found.length > listed });
	if (file && (found !== drawn.found || listed !== drawn.listed || chosen !== drawn.chosen)) drawFile(scene, file);
	drawn = scene;
}

/** @param {Scene} scene @param {GameFile} file */
function drawFile(scene, { name, total, games }) {
	const { found, filter, listed, chosen } = scene;
	const rows = found.slice(0, listed).map((game) => {
		const attributes = { class: classes({ bad: game.error }), "aria-current": game.number === chosen };
		return button("choose", game.number, attributes, cells(titleOf(game), detailOf(game), game.result));
	});
	const bad = games.filter(({ error }) => error).length;
	const summary = [
		`${count(total, "game")}${name && ` in ${name}`}. Choose one.`,
		games.length < total && ` Read so far: ${games.length}.`,
		bad > 0 && ` ${bad} cannot be shown.`,
		filter.trim() && (found.length ? ` Found: ${count(found.length, "game")}.` : " None matches."),
		found.length > listed && ` The first ${listed} are listed.`,
	];
	write({ games: rows, "games-count": summary, place: chosen ? `Game ${chosen} of ${total}` : count(total, "game") });
	if (chosen !== drawn.chosen) scrollWithin($("games"), "[aria-current=true]");
	enable({ "previous-game": neighbour(scene, -1), "next-game": neighbour(scene, 1) });
	choose({ filter });
}
