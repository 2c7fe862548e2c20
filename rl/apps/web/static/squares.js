// The board: one button a square, with its disc and its marks.
import { $, button, classes, html, patch } from "./dom.js";
import { severity } from "./scene.js";
import { lost } from "./status.js";
import { opinionsOf } from "./values.js";
import { colourName } from "./words.js";

const COLUMNS = "abcdefgh";
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

let tabStop = 0; // the one square that Tab reaches

export function drawBoard(scene) {
  const { setup, ply } = scene;
  // The reviewer's values are shown alone, since another player may prefer another move.
  const opinions = opinionsOf(scene);
  const shown = (opinions[0]?.name === null ? opinions.slice(0, 1) : opinions).filter((opinion) => opinion.texts);
  if (tabStop >= ply.cells.length) tabStop = 0;
  document.body.style.setProperty("--columns", setup.columns);
  document.body.style.setProperty("--rows", setup.rows);
  $("board").className = classes({
    playable: !scene.botToMove, "white-moves": ply.turn < 0, starred: setup.size === 8,
  });
  patch($("board"), ply.cells.map((_, index) => square(scene, index, shown)));
}

// Move the focus if this is an arrow key on the board.
export function moveFocus(event, { rows, columns }) {
  const squares = [...$("board").children];
  const index = squares.indexOf(event.target);
  if (index < 0 || !(event.key in ARROWS)) return false;
  const [down, right] = ARROWS[event.key];
  const within = (line, lines) => Math.max(0, Math.min(lines - 1, line));
  tabStop = within(Math.floor(index / columns) + down, rows) * columns + within((index % columns) + right, columns);
  squares.forEach((square, i) => (square.tabIndex = i === tabStop ? 0 : -1));
  squares[tabStop].focus();
  return true;
}

function square(scene, index, opinions) {
  const { setup, ply, moves, cursor } = scene;
  const [row, column] = [Math.floor(index / setup.columns), index % setup.columns];
  const name = COLUMNS[column] + (row + 1);
  const colour = ply.cells[index] ? colourName(ply.cells[index]).toLowerCase() : "empty";
  const legal = ply.legal.includes(name);
  const best = bestMove(scene);
  const labels = legal ? opinions.map((opinion) => value(opinion, name)) : [];
  const tag = tagOf(scene, name, best, labels.length > 0);
  const marks = {
    legal,
    last: name === moves[cursor - 1],
    played: name === moves[cursor],
    best: name === best,
    valued: labels.length,
  };
  const words = [name, legal ? "legal move" : colour, marks.played && "played"];
  const figures = [tag, ...labels].map((label) => label?.textContent);
  const attributes = {
    class: `square ${colour} ${classes(marks)}`,
    "data-square": name,
    tabindex: index === tabStop ? 0 : -1,
    "aria-label": [...words, ...figures].filter(Boolean).join(", "),
  };
  const edges = [
    row === 0 && html("small", { class: "column" }, COLUMNS[column]),
    column === 0 && html("small", { class: "row" }, String(row + 1)),
  ];
  return button("square", name, attributes, html("i", { class: "disc" }), edges, labels, tag);
}

function bestMove({ advice, moveReviews, cursor, hint, concealing, guessReview }) {
  if (concealing) return undefined;
  const moveReview = guessReview ?? moveReviews[cursor];
  return moveReview && !moveReview.given && !hint ? moveReview.best : advice?.line?.[0];
}

// A square's tag: the cost of the last move or of the next one, or "best".
function tagOf({ moveReviews, cursor, guessReview }, name, best, valued) {
  const [last, next] = [moveReviews[cursor - 1], moveReviews[cursor]];
  const cost = (moveReview) =>
    html("b", { class: `tag cost ${severity(moveReview)}` }, lost(moveReview));
  if (name === last?.move && severity(last)) return cost(last);
  if (valued) return null;
  if (name === guessReview?.move && name !== best) return cost(guessReview);
  if (name === best) return html("b", { class: "tag" }, "best");
  return name === next?.move && next.discs_lost ? cost(next) : null;
}

// Blue is the best move and orange a costly one, which also reads with red-green colour blindness.
function value({ texts, costs, style }, name) {
  return html("span", { class: `value ${style}`, "data-heat": Math.ceil(4 * costs[name]) }, texts[name]);
}
