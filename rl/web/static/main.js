// The game in this tab. The server keeps no state: it is sent the moves, and describes them.
import { Board } from "./board.js";
import { element } from "./common.js";
import { drawChart, drawValues } from "./panels.js";

const BLACK = 1, WHITE = -1, YOU = -1;
const NAMES = { [BLACK]: "Black", [WHITE]: "White" };
const PAUSE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 500; // to see the flips
const $ = (id) => document.getElementById(id);

const { game, size, players } = await (await fetch("/api/setup")).json();
const fullNames = players.map((player) => player.name).join(" and ");
// Paths differ at their ends, so that is the part to keep.
for (const player of players) if (player.name.length > 18) player.name = `…${player.name.slice(-15)}`;
const board = new Board(size, play);
let line = null; // moves, and the position before and after each
let cursor = 0; // the position on show
let busy = false;
let latest = 0; // numbers the user's actions, so that an overtaken answer is dropped

const seat = (turn) => Number($(turn === BLACK ? "black-seat" : "white-seat").value);
const here = () => line.plies[cursor];
const movesSoFar = () => line.moves.slice(0, cursor).join(" ");

async function post(route, question) {
  const response = await fetch(`/api/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(question),
  }).catch(() => Promise.reject(new Error("The server does not answer. Is flipq serve still running?")));
  const answer = await response.json().catch(() => ({ error: `The server said: ${response.statusText}.` }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Show the game with these moves; then, if `playOn`, let the players move until it is your turn.
async function show(transcript, playOn = true) {
  const action = ++latest;
  const accept = (answer) => {
    if (action !== latest) return false;
    line = answer;
    cursor = line.moves.length;
    $("transcript").value = line.moves.join(" ");
    history.replaceState(null, "", `#${line.moves.join("")}`); // survives a reload
    draw();
    return true;
  };
  busy = true;
  $("error").textContent = "";
  try {
    let current = accept(await post("line", { transcript }));
    while (current && playOn && here().turn && seat(here().turn) !== YOU) {
      const pause = new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
      const answer = await post("reply", { transcript: movesSoFar(), player: seat(here().turn) });
      await pause;
      current = accept(answer);
    }
  } catch (error) {
    if (action === latest) $("error").textContent = error.message;
  }
  if (action === latest) {
    busy = false;
    if (line) draw();
  }
}

function play(square) {
  if (!busy && here().legal.includes(square)) show(`${movesSoFar()} ${square}`);
}

function seek(index) {
  latest++;
  busy = false;
  cursor = Math.max(0, Math.min(line.moves.length, index));
  draw();
}

function status() {
  const { turn, passed } = here();
  if (!turn) return line.result;
  const pass = passed ? `${NAMES[-turn]} has no move and passes. ` : "";
  if (busy && seat(turn) !== YOU) return `${pass}${players[seat(turn)].name} is thinking…`;
  if (cursor < line.moves.length) {
    return `${pass}After move ${cursor} of ${line.moves.length}. Move for ${NAMES[turn]} to try another line.`;
  }
  return `${pass}${NAMES[turn]} to move${seat(turn) === YOU ? ": your turn" : ""}.`;
}

function draw() {
  const ply = here();
  board.draw(ply, { lastMove: line.moves[cursor - 1], playable: !busy, heat: $("heat").checked, players });
  drawValues(ply, players);
  drawChart(line.plies, cursor, players, seek);
  for (const [name, colour] of [["black", BLACK], ["white", WHITE]]) {
    $(`${name}-count`).textContent = ply.cells.filter((cell) => cell === colour).length;
    $(`${name}-side`).classList.toggle("to-move", ply.turn === colour);
  }
  const stacked = players.length > 1 ? " The first player's is on top." : "";
  const key = $("heat").checked ? ` On the board, blue is best and orange costly.${stacked}` : "";
  const hint = `Higher is better for ${NAMES[ply.turn]}.${key}`;
  $("values-hint").textContent = ply.turn ? hint : "The game is over.";
  $("status").textContent = status();
  $("first").disabled = $("back").disabled = cursor === 0;
  $("last").disabled = $("forward").disabled = cursor === line.moves.length;
  $("resume").hidden = busy || !ply.turn || seat(ply.turn) === YOU;
  document.body.setAttribute("aria-busy", busy);
}

async function copy() {
  $("transcript").select();
  await navigator.clipboard?.writeText($("transcript").value);
  $("copy").textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
  setTimeout(() => ($("copy").textContent = "Copy"), 1500);
}

for (const [id, first] of [["black-seat", YOU], ["white-seat", 0]]) {
  $(id).append(new Option("You", YOU), ...players.map((player, index) => new Option(player.name, index)));
  $(id).value = first;
  $(id).onchange = () => (cursor === line.moves.length ? show(movesSoFar()) : draw());
}
const searching = players.some((player) => player.usesSearch) ? ", with search on top of learned values" : "";
$("about").textContent = `${size}×${size} ${game}: ${fullNames}${searching}`;
$("legend").append(...players.flatMap((player, i) => (player.hasValues ? [element("span", player.name, `player-${i}`)] : [])));

$("new").onclick = () => show("");
$("load").onclick = () => show($("transcript").value, false);
$("resume").onclick = () => show(movesSoFar());
$("copy").onclick = copy;
$("heat").onchange = draw;
$("first").onclick = () => seek(0);
$("back").onclick = () => seek(cursor - 1);
$("forward").onclick = () => seek(cursor + 1);
$("last").onclick = () => seek(Infinity);
document.onkeydown = (event) => {
  const id = { ",": "back", ".": "forward", Home: "first", End: "last", v: "heat", V: "heat" }[event.key];
  if (!id || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("textarea, select")) return;
  event.preventDefault();
  $(id).click();
};

await show(location.hash.slice(1), false);
if (!line) {
  const complaint = $("error").textContent; // about the game in the address
  await show("");
  $("error").textContent ||= complaint;
}
