// The table of move values and the evaluation chart.
import { bestValue, element, formatValue } from "./common.js";

const WIDTH = 360, HEIGHT = 110, MARGIN = 6;

export function drawValues(ply, players) {
  const head = element("thead"), body = element("tbody");
  const names = players.map((player, i) => element("th", player.name, `player-${i}`));
  head.insertRow().append(element("th", "Move"), ...names);
  const ranking = ply.values.find(Boolean) ?? {};
  for (const move of [...ply.legal].sort((a, b) => (ranking[b] ?? 0) - (ranking[a] ?? 0))) {
    const cells = ply.values.map((values, i) =>
      values
        ? element("td", formatValue(players[i], values[move]), values[move] === bestValue(values) ? "best" : "")
        : element("td", "no value"),
    );
    body.insertRow().append(element("td", move), ...cells);
  }
  document.getElementById("values").replaceChildren(head, body);
}

export function drawChart(plies, cursor, players, onSeek) {
  const chart = document.getElementById("chart");
  const span = plies[0].cells.filter((cell) => !cell).length;
  const x = (index) => MARGIN + (index / span) * (WIDTH - 2 * MARGIN);
  const parts = [
    shape("line", { x1: 0, x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2 }),
    shape("line", { x1: x(cursor), x2: x(cursor), y1: 0, y2: HEIGHT }),
    shape("text", { x: 12, y: 11 }, "Black ahead"),
    shape("text", { x: 12, y: HEIGHT - 4 }, "White ahead"),
  ];
  players.forEach((player, i) => {
    // A position is worth its best move, turned here to Black's view.
    const points = plies.flatMap((ply, index) => (ply.values[i] ? [[index, ply.turn * bestValue(ply.values[i])]] : []));
    // Learned values lie within 1. Other players' are scaled to fit, short of their ±10,000 for a sure result.
    const reach = Math.max(1, ...points.map(([, value]) => Math.abs(value)).filter((size) => size < 5000));
    const y = (value) => HEIGHT / 2 - Math.max(-1, Math.min(1, value / reach)) * (HEIGHT / 2 - MARGIN);
    const line = points.map(([index, value]) => `${x(index)},${y(value)}`).join(" ");
    parts.push(shape("polyline", { points: line, class: `player-${i}` }));
    const here = points.find(([index]) => index === cursor);
    if (here) parts.push(shape("circle", { cx: x(cursor), cy: y(here[1]), r: 3.5, class: `player-${i}` }));
  });
  chart.replaceChildren(...parts);
  chart.onclick = (event) => {
    const box = chart.getBoundingClientRect();
    onSeek(Math.round(((((event.clientX - box.left) / box.width) * WIDTH - MARGIN) / (WIDTH - 2 * MARGIN)) * span));
  };
}

function shape(tag, attributes, text = "") {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return node;
}
