// The table of each player's value for each legal move.
import { colourName } from "../model/words.js";
import { $, button, classes, html, press, show, write } from "./dom.js";

/** @param {Scene} scene */
export function drawValues(scene) {
	const { setup, game, ply, opinions, values } = scene;
	const ranked = new Set([...(opinions.find(({ moves }) => moves.size)?.moves.keys() ?? []), ...ply.legal]);
	const rows = [...ranked].map((move) => {
		const cells = opinions.map(({ moves, style, pending, untried }) => {
			const text = moves.get(move)?.text ?? (pending ? "…" : untried.includes(move) ? "?" : "–");
			return html("span", { class: classes({ [style]: true, top: moves.get(move)?.cost === 0 }) }, text);
		});
		const played = move === game.moves[game.cursor]?.square;
		return button("square", move, { class: classes({ played }) }, html("b", {}, move), cells);
	});
	/** @param {Opinion} opinion */
	const heading = ({ label, name, style }) => html("span", { class: `key ${style}`, title: name || label }, label);
	const untried = opinions.some((each) => each.untried.length) && " ? is a move that the table has never tried.";
	press({ heat: values, "by-reviewer": scene.byReviewer });
	show({ "values-card": values, whose: values, "by-reviewer": setup.canReview && !game.reviewing });
	write({ opinion: whose(opinions), "values-unit": [unit(scene), untried], values: opinions.length > 0 && rows });
	write({ advisers: opinions.filter(({ graphed }) => graphed).map(heading), columns: opinions.map(heading) });
	$("values").dataset.advisers = `${opinions.length}`;
}

/** @param {Opinion[]} opinions */
function whose(opinions) {
	if (!opinions.length) return "";
	if (!opinions[0].name) return "The board shows the reviewer's values, which Hint and Review use too.";
	const names = opinions.map(
		({ label, usesSearch, learned }) => label + (learned && !usesSearch ? " (no search)" : ""),
	);
	return `The board shows the opinion of ${names.join(" and ")}. Hint and Review may disagree.`;
}

/** @param {Scene} scene */
function unit({ setup, ply, concealing, opinions, errors }) {
	if (concealing) return "They are hidden while you try again.";
	if (!opinions.length) return "These players give no values.";
	if (!ply.turn) return "The game is over.";
	const failed = opinions.find(({ name, pending }) => pending && errors[name || "advice"]);
	if (failed) return `${failed.label}: ${errors[failed.name || "advice"]}`;
	const [others, mover] = [opinions.filter(({ hasDiscs }) => !hasDiscs), colourName(ply.turn)];
	if (others.length === opinions.length) return `In the player's own units, not discs. Higher is better for ${mover}.`;
	const margins = `${mover}'s final margin in ${setup.unit}s. Whole numbers are exact.`;
	return others.length ? `${margins} ${others[0].label} has units of its own.` : margins;
}
