// The review in words: where the game turned, and each side's losses and mistakes.
import { verdict } from "../model/commentary.js";
import { severity } from "../model/scene.js";
import { BLACK, count, lost, sideOf, WHITE } from "../model/words.js";
import { button, enable, html, press, show, write } from "./dom.js";

/** @param {Scene} scene */
export function drawReview(scene) {
	const { setup, game, studied, concealing, opinions } = scene;
	const next = scene.moveReviews[game.cursor];
	const better = next?.discs_lost && next.best;
	show({ review: setup.canReview, "review-shown": game.reviewing });
	show({ "review-idle": !game.reviewing && !opinions.some(({ hasDiscs }) => hasDiscs) });
	press({ review: game.reviewing, "try-again": game.retrying });
	enable({ review: setup.canReview, try: better, "try-again": studied.length || game.retrying });
	enable({ "previous-mistake": studied.length, "next-mistake": studied.length });
	write({ try: `Try ${(!concealing && better) || "best"}`, verdict: verdict(scene) });
	write({ losses: [BLACK, WHITE].map((colour) => losses(scene, colour)) });
}

/** @param {Scene} scene @param {number} colour */
function losses(scene, colour) {
	const { setup, game, review } = scene;
	const side = sideOf(colour);
	const own = scene.mistakes.filter((each) => each.colour === side);
	const chips = own.map((each) => {
		const attributes = { class: severity(each, review), "aria-current": !game.line && game.cursor === each.ply - 1 };
		const turned = each.ply === review.turning_ply && html("span", { title: "The result turned here" }, "◆ ");
		return button("mistake", each.ply, attributes, turned, `${each.ply}. ${each.move} `, html("em", {}, lost(each)));
	});
	const name = [html("i", { class: `chip ${side}` }), html("b", {}, scene.sideName(colour))];
	const total = html("span", {}, `lost ${count(Math.round(review.discs_lost?.[side] ?? 0), setup.unit)}`);
	const title = `Go through only ${side}'s mistakes`;
	const only = button(
		"mistakesOf",
		side,
		{ class: "switch", "aria-pressed": scene.mistakesOf === side, title },
		"Only",
	);
	return [html("p", {}, name, total, only), html("div", { class: "chips" }, chips)];
}
