// The board: one button a square, with discs, legal moves and the heat map.
import { bestValue, element, formatValue } from "./common.js";

const COLOURS = { 1: "black", "-1": "white", 0: "empty" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class Board {
  constructor(size, onPlay) {
    this.size = size;
    this.shown = [];
    const board = document.getElementById("board");
    const lines = [...Array(size).keys()];
    board.style.setProperty("--size", size);
    document.getElementById("columns").append(...lines.map((i) => element("span", "abcdefgh"[i])));
    document.getElementById("rows").append(...lines.map((i) => element("span", i + 1)));
    this.squares = lines.flatMap((row) =>
      lines.map((column) => {
        const square = element("button");
        square.dataset.square = "abcdefgh"[column] + (row + 1);
        square.tabIndex = row + column ? -1 : 0;
        square.onclick = () => onPlay(square.dataset.square);
        square.onkeydown = (event) => this.moveFocus(event, row, column);
        square.onfocus = () => this.squares.forEach((s) => (s.tabIndex = s === square ? 0 : -1));
        return square;
      }),
    );
    board.append(...this.squares);
  }

  moveFocus(event, row, column) {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    const [down, right] = ARROWS[event.key];
    const inside = (line) => Math.max(0, Math.min(this.size - 1, line));
    this.squares[inside(row + down) * this.size + inside(column + right)].focus();
  }

  draw(ply, { lastMove, playable, heat, players }) {
    const valued = heat ? players.map((player, i) => [player, ply.values[i]]).filter(([, v]) => v) : [];
    const moved = String(ply.cells) !== String(this.shown);
    this.squares.forEach((square, index) => {
      const name = square.dataset.square;
      const cell = ply.cells[index];
      const legal = ply.legal.includes(name);
      const labels = legal ? valued.map(([player, values]) => label(player, values, name)) : [];
      const flipped = moved ? cell * this.shown[index] < 0 : square.classList.contains("flipped");
      const marks = { legal, flipped, playable: legal && playable, last: name === lastMove, valued: labels.length };
      square.className = ["square", COLOURS[cell], ...Object.keys(marks).filter((m) => marks[m])].join(" ");
      // A new disc element restarts the flip, so it is replaced only when the position changes.
      if (moved) square.replaceChildren(element("i", "", "disc"));
      square.querySelectorAll(".value").forEach((old) => old.remove());
      square.append(...labels);
      const words = [name, legal ? "legal move" : COLOURS[cell], ...labels.map((l) => l.textContent)];
      square.setAttribute("aria-label", words.join(", "));
    });
    this.shown = ply.cells;
  }
}

// Blue is the best move and orange a costly one, which also reads with red-green colour blindness.
function label(player, values, name) {
  const best = bestValue(values);
  const range = Math.max(best - Math.min(...Object.values(values)), player.learned ? 0.2 : 1);
  const cost = (best - values[name]) / range;
  const span = element("span", formatValue(player, values[name]), cost ? "value" : "value best");
  span.style.background = `color-mix(in oklab, #f58f4c ${Math.round(100 * cost)}%, #a8dcff)`;
  return span;
}
