// The numbered list of moves, with passes, and the variations.
import { $, button, classes, html, patch, scrollWithin } from "./dom.js";
import { WHITE, sharedLength } from "./game.js";
import { severity } from "./scene.js";
import { lost } from "./status.js";
import { colourName } from "./words.js";

let followed = ""; // the move that the list last scrolled to

export function drawMoves(scene) {
  const { game, moves, plies, cursor } = scene;
  const fork = game.line ? sharedLength(moves, game.lines[0]) : Infinity;
  // A pass takes a cell, so that each colour keeps its columns.
  const cells = plies.map((ply, index) => [
    ply.passed && pass(ply, index),
    !index && ply.turn === WHITE && !ply.passed && html("span"),
    moves[index] && move(scene, index, index >= fork),
  ]);
  patch($("moves"), cells);
  patch($("variations"), game.lines.slice(1).map((_, index) => variation(game, index + 1)));
  $("variation-tools").hidden = !game.line;
  if (followed !== `${game.line} ${cursor}`) follow($("moves"));
  followed = `${game.line} ${cursor}`;
}

function move({ game, moves, plies, cursor, moveReviews, review }, index, tried) {
  const mark = severity(moveReviews[index], tried ? null : review);
  const tabStop = severity(moveReviews[cursor], game.line ? null : review) ? cursor : Math.max(0, cursor - 1);
  const attributes = {
    class: classes({ [colourName(plies[index].turn).toLowerCase()]: true, tried, next: index === cursor, [mark]: mark }),
    "aria-current": index === cursor - 1,
    tabindex: index === tabStop ? 0 : -1,
  };
  const cost = mark && html("em", {}, lost(moveReviews[index]));
  // A marked move leads to the position in which it was made, where the better one can be seen.
  return button("seek", mark ? index : index + 1, attributes, html("small", {}, `${index + 1}.`), " ", moves[index], " ", cost);
}

function pass(ply, index) {
  const passer = colourName(-ply.turn);
  return button("seek", index, { class: `pass ${passer.toLowerCase()}`, tabindex: -1, title: `${passer} has no move` }, "pass");
}

function variation({ lines, line }, index) {
  const fork = sharedLength(lines[index], lines[0]);
  const label = html("span", {}, `${fork + 1}. ${lines[index].slice(fork).join(" ")}`);
  return button("variation", index, { "aria-current": index === line }, label, html("small", {}, "variation"));
}

// The list scrolls with the game, and takes the focus along if it has it.
function follow(list) {
  const current = list.querySelector("[tabindex='0']");
  scrollWithin(list, current);
  if (list.contains(document.activeElement)) current?.focus({ preventScroll: true });
}
