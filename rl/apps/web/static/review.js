// The review in words: each side's losses, where the game turned, and the worst moves.
import { $, button, enable, html, patch } from "./dom.js";
import { BLACK, WHITE } from "./game.js";
import { sideName } from "./header.js";
import { mistakesOf, severity } from "./scene.js";
import { lost } from "./status.js";
import { colourName, withUnit } from "./words.js";

const MOST_LISTED = 6; // the rest are on the graph and in the list of moves

export function drawReview(scene) {
  const { setup, game, review, moveReviews, cursor } = scene;
  const mistakes = mistakesOf(review);
  const better = moveReviews[cursor]?.discs_lost ? moveReviews[cursor].best : null;
  $("review").hidden = !setup.canReview;
  $("review").setAttribute("aria-pressed", game.reviewing);
  $("review-shown").hidden = !game.reviewing;
  $("review-idle").hidden = game.reviewing || scene.advisers.some((adviser) => adviser.hasDiscs);
  enable("previous-mistake", mistakes.length > 0);
  enable("next-mistake", mistakes.length > 0);
  enable("try", Boolean(better));
  enable("try-again", mistakes.length > 0);
  $("try-again").setAttribute("aria-pressed", scene.retrying);
  patch($("try"), better && !scene.concealing ? `Try ${better}` : "Try best");
  patch($("verdict"), verdict(scene));
  patch($("losses"), [BLACK, WHITE].map((colour) => losses(scene, colour)));
}

function verdict({ game, review, retrying }) {
  if (review?.error) return review.error;
  if (!game.lines[0].length) return "Each move will be reviewed as it is played.";
  if (!review?.done) return `Reviewing: ${review?.moves.length ?? 0} of ${game.lines[0].length} moves…`;
  const turning = review.moves[review.turning_ply - 1];
  if (!turning) return "No single move turned the result.";
  const better = retrying ? "" : `, where ${turning.best} was better`;
  return `◆ The result turned at ${turning.ply}. ${turning.move}${better}.${turning.exact ? "" : " That is an estimate."}`;
}

function losses({ setup, game, review, cursor }, colour) {
  const side = colourName(colour).toLowerCase();
  const turned = (moveReview) => moveReview.ply === review.turning_ply;
  const worst = mistakesOf(review)
    .filter((moveReview) => moveReview.colour === side)
    .sort((a, b) => turned(b) - turned(a) || b.discs_lost - a.discs_lost)
    .slice(0, MOST_LISTED)
    .sort((a, b) => a.ply - b.ply);
  const chip = (moveReview) =>
    button(
      "mistake",
      moveReview.ply - 1,
      {
        class: severity(moveReview, review),
        "aria-current": !game.line && cursor === moveReview.ply - 1,
      },
      turned(moveReview) && html("span", { title: "The result turned here" }, "◆ "),
      `${moveReview.ply}. ${moveReview.move} `,
      html("em", {}, lost(moveReview)),
    );
  const total = Math.round(review?.discs_lost?.[side] ?? 0);
  const name = html("b", {}, sideName(setup, game, colour));
  return [
    html("p", {}, html("i", { class: `chip ${side}` }), name, html("span", {}, `lost ${withUnit(setup, String(total))}`)),
    html("div", { class: "chips" }, worst.map(chip)),
  ];
}
