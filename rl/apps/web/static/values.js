// The table of each player's value for each legal move.
import { $, button, classes, html, patch } from "./dom.js";
import { adviceAt, BLUNDER } from "./scene.js";
import { colourName, margin, signed, unitOf } from "./words.js";

// For each adviser: each move's value as text, and its cost from 0 (the best) to 1.
export function opinionsOf(scene) {
  return scene.advisers.map((adviser) => {
    const advice = scene.ply.turn ? adviceAt(scene, adviser.name, scene.cursor) : undefined;
    const values = advice?.discs ?? advice?.values;
    if (!values) return { ...adviser, pending: !advice, error: advice?.error };
    const [best, worst] = [Math.max, Math.min].map((pick) => pick(...Object.values(values)));
    const range = advice.discs ? BLUNDER : best - worst || 1;
    const whole = Object.values(values).every(Number.isInteger);
    const text = (value) => (advice.discs ? margin(value, advice.exact) : signed(value, whole ? 0 : 2));
    const each = (convert) => Object.fromEntries(Object.entries(values).map(([move, v]) => [move, convert(v)]));
    return { ...adviser, values, texts: each(text), costs: each((value) => Math.min(1, (best - value) / range)) };
  });
}

export function drawValues(scene) {
  const { ply, moves, cursor, values } = scene;
  const opinions = opinionsOf(scene);
  const ranking = opinions.find((opinion) => opinion.values)?.values ?? {};
  const ranked = [...ply.legal].sort((a, b) => (ranking[b] ?? 0) - (ranking[a] ?? 0));
  const heading = ({ label, name, style }) => html("span", { class: `key ${style}`, title: name ?? label }, label);
  const cell = ({ texts, costs, pending, style }, move) =>
    html("span", { class: classes({ [style]: true, top: costs?.[move] === 0 }) }, texts?.[move] ?? (pending ? "…" : "–"));
  const row = (move) =>
    button("square", move, { class: classes({ played: move === moves[cursor] }) }, html("b", {}, move), opinions.map((o) => cell(o, move)));
  $("heat").setAttribute("aria-pressed", values);
  $("values-card").hidden = $("whose").hidden = !values;
  $("by-reviewer").hidden = !scene.setup.canReview || scene.game.reviewing;
  $("by-reviewer").setAttribute("aria-pressed", scene.byReviewer);
  patch($("opinion"), whose(opinions));
  $("values").dataset.advisers = opinions.length;
  patch($("advisers"), !scene.game.reviewing && opinions.filter((opinion) => opinion.name && opinion.hasDiscs).map(heading));
  patch($("columns"), opinions.map(heading));
  patch($("values"), opinions.length && ranked.map(row));
  patch($("values-unit"), unit(scene, opinions));
}

function whose(opinions) {
  if (!opinions.length) return "";
  if (opinions[0].name === null) return "The board shows the reviewer's values, which Hint and Review use too.";
  const names = opinions.map(({ label, usesSearch, learned }) => label + (learned && !usesSearch ? " (no search)" : ""));
  return `The board shows the opinion of ${names.join(" and ")}. Hint and Review may disagree.`;
}

function unit({ setup, ply, concealing }, opinions) {
  if (concealing) return "They are hidden while you try again.";
  if (!opinions.length) return "These players give no values.";
  if (!ply.turn) return "The game is over.";
  const failed = opinions.find((opinion) => opinion.error);
  if (failed) return `${failed.label}: ${failed.error}`;
  const others = opinions.filter((opinion) => !opinion.hasDiscs).map((opinion) => opinion.label);
  const mover = colourName(ply.turn);
  const margins = `${mover}'s final margin in ${unitOf(setup)}. Whole numbers are exact.`;
  if (others.length === opinions.length) return `In the player's own units, not discs. Higher is better for ${mover}.`;
  return others.length ? `${margins} ${others[0]} has units of its own.` : margins;
}
