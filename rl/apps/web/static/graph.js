// The graph of Black's expected margin through the game.
import { $, patch, svg } from "./dom.js";
import { sharedLength } from "./game.js";
import { adviceAt, mistakesOf, severity } from "./scene.js";
import { lost } from "./status.js";
import { signed, unitOf } from "./words.js";

const WIDTH = 340, HEIGHT = 160; // as in the element's viewBox
const LEFT = 30, RIGHT = WIDTH - 8, TOP = 8, BOTTOM = HEIGHT - 18, MIDDLE = (TOP + BOTTOM) / 2;
const NEAR = 14; // a click this close to a mistake goes to it
const Y_LIMITS = [2, 4, 8, 16, 24, 32, 48, 64];

export function drawGraph(scene) {
  const series = seriesOf(scene);
  $("chart").toggleAttribute("hidden", !series.length);
  const { x, y, yLimit } = scales(scene, series);
  const trace = (points) => points.map(([index, value]) => `${x(index)},${y(value)}`).join(" ");
  const area = ({ points }, side, clip) => {
    const closed = [[points[0][0], 0], ...crossing(points).map(([i, v]) => [i, clip(v, 0)]), [points.at(-1)[0], 0]];
    return svg("polygon", { points: trace(closed), class: side });
  };
  const filled = scene.game.reviewing && series[0].points.length > 0;
  patch(
    $("chart"),
    svg("rect", { x: LEFT, y: TOP, width: RIGHT - LEFT, height: BOTTOM - TOP, rx: 3 }),
    svg("g", {}, filled && [area(series[0], "black", Math.max), area(series[0], "white", Math.min)]),
    svg("g", {}, axes(scene, x, y, yLimit)),
    svg("g", {}, series.map(({ points, style }) => svg("polyline", { points: trace(points), class: style }))),
    svg("line", { class: "cursor", x1: x(scene.cursor), x2: x(scene.cursor), y1: TOP, y2: BOTTOM }),
    svg("g", {}, mistakesOf(scene.review).map((moveReview) => dot(moveReview, scene.review, x, y))),
  );
}

// The number of moves played at the place of this pointer event.
export function cursorAt(scene, event, snap) {
  const box = $("chart").getBoundingClientRect();
  const [left, top] = [event.clientX - box.left, event.clientY - box.top].map((at) => (at * WIDTH) / box.width);
  const { x, y, span } = scales(scene, seriesOf(scene));
  const distance = (moveReview) =>
    Math.hypot(x(moveReview.ply - 1) - left, y(before(moveReview)) - top);
  const [nearest] = mistakesOf(scene.review).sort((a, b) => distance(a) - distance(b));
  if (snap && nearest && distance(nearest) < NEAR) return nearest.ply - 1;
  return Math.round(((left - LEFT) / (RIGHT - LEFT)) * span);
}

const forBlack = (moveReview, value) => (moveReview.colour === "black" ? value : -value);

const before = (moveReview) => forBlack(moveReview, moveReview.best_discs);

// Lines of [moves played, Black's margin]: the review and its variation, or else each player's.
function seriesOf(scene) {
  const { game, moves, review, moveReviews, advisers } = scene;
  if (!game.reviewing) {
    const graphed = advisers.filter((adviser) => adviser.name && adviser.hasDiscs);
    return graphed.map(({ name, style }) => ({ style, points: advised(scene, name) }));
  }
  const tried = game.line ? reviewed(moveReviews).slice(sharedLength(moves, game.lines[0])) : [];
  return [{ style: "reviewer", points: reviewed(review?.moves ?? []) }, { style: "tried", points: tried }];
}

function reviewed(moveReviews) {
  const last = moveReviews.at(-1);
  return last
    ? [...moveReviews.map((r) => [r.ply - 1, before(r)]), [last.ply, forBlack(last, last.discs)]]
    : [];
}

function advised(scene, name) {
  return scene.plies.flatMap((ply, index) => {
    const discs = ply.turn && adviceAt(scene, name, index)?.discs;
    return discs ? [[index, ply.turn * Math.max(...Object.values(discs))]] : [];
  });
}

// The same line, with a point wherever it crosses zero.
function crossing(points) {
  return points.flatMap(([index, value], i) => {
    const previous = points[i - 1]?.[1] ?? 0;
    return previous * value < 0 ? [[index - value / (value - previous), 0], [index, value]] : [[index, value]];
  });
}

function scales({ setup, plies }, series) {
  const span = plies[0].cells.filter((cell) => !cell).length || 1;
  const sizes = series.flatMap(({ points }) => points.map(([, value]) => Math.abs(value)));
  const largest = Math.max(Math.min(8, setup.maxMargin), ...sizes);
  const yLimit = Y_LIMITS.find((candidate) => candidate >= largest) ?? Math.ceil(largest);
  const x = (index) => LEFT + (index / span) * (RIGHT - LEFT);
  const y = (value) => MIDDLE - (value / yLimit) * (MIDDLE - TOP);
  return { x, y, yLimit, span };
}

function axes(scene, x, y, yLimit) {
  const levels = [1, 0.5, 0, -0.5, -1].map((share) => share * yLimit);
  const tens = [0, 10, 20, 30, 40, 50, 60].filter((index) => x(index) <= RIGHT + 1);
  return [
    levels.map((level) => svg("line", { x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) })),
    levels.map((level) => svg("text", { class: "level", x: LEFT - 4, y: y(level) + 3.5 }, signed(level))),
    tens.map((index) => svg("text", { class: "ply", x: x(index), y: HEIGHT - 4 }, String(index))),
    svg("text", { class: "leader", x: LEFT + 5, y: TOP + 12 }, `Black ahead, in ${unitOf(scene.setup)}`),
    svg("text", { class: "leader", x: LEFT + 5, y: BOTTOM - 5 }, "White ahead"),
  ];
}

// A mistake is drawn at the position in which it was made. A diamond marks where the result turned.
function dot(moveReview, review, x, y) {
  const [cx, cy] = [x(moveReview.ply - 1), y(before(moveReview))];
  const marks = { class: `dot ${severity(moveReview, review)}`, "data-ply": moveReview.ply };
  const title = svg("title", {}, `${moveReview.ply}. ${moveReview.move} ${lost(moveReview)}`);
  if (moveReview.ply !== review.turning_ply) {
    return svg("circle", { ...marks, cx, cy, r: 3.5 }, title);
  }
  return svg("path", { ...marks, d: `M${cx} ${cy - 7}l7 7l-7 7l-7 -7z` }, title);
}
