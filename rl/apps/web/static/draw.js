// Drawing the whole page from one scene. No state is read back from the page.
import { $, enable, html, patch } from "./dom.js";
import { BLACK, WHITE, atEnd } from "./game.js";
import { drawGraph } from "./graph.js";
import { detailsOf, sideName } from "./header.js";
import { drawFiles } from "./lists.js";
import { drawMoves } from "./moves.js";
import { drawReview } from "./review.js";
import { drawBoard } from "./squares.js";
import { drawStatus } from "./status.js";
import { drawValues } from "./values.js";
import { colourName, playerName } from "./words.js";

export function draw(state, scene, busy) {
  document.body.setAttribute("aria-busy", busy || !scene);
  drawStatus(state, scene);
  drawNotice(state);
  if (!scene) return;
  drawFiles(scene);
  // The position usually arrives within milliseconds, and drawing an earlier one would flicker.
  if (!scene.ply || !(scene.caughtUp || scene.silent)) return;
  const parts = [drawSides, drawBoard, drawControls, drawSeats, drawMoves, drawReview, drawGraph, drawValues];
  for (const part of parts) part(scene);
}

function drawNotice({ notice }) {
  $("notice").hidden = !notice;
  $("undo").hidden = !notice?.undo;
  patch($("notice-text"), notice?.text);
}

function drawSides({ setup, game, ply }) {
  for (const colour of [BLACK, WHITE]) {
    const id = colourName(colour).toLowerCase();
    patch($(`${id}-name`), sideName(setup, game, colour));
    patch($(`${id}-count`), String(ply.cells.filter((cell) => cell === colour).length));
    $(`${id}-side`).classList.toggle("to-move", ply.turn === colour);
  }
  const { result, event, date } = detailsOf(setup, game);
  patch($("recorded"), game.line || game.analysis ? "Analysis" : result && `Result: ${result}`);
  patch($("event"), [event, date].filter(Boolean).join(", "));
  const searching = setup.players.some((player) => player.usesSearch) ? ", with search" : "";
  const names = setup.players.map((player) => player.name).join(" and ");
  patch($("about"), `${setup.columns}×${setup.rows} ${setup.game}: ${names}${searching}`);
}

function drawControls({ setup, game, ply, player, botToMove, hint, takeBackTo }) {
  for (const id of ["first", "back"]) enable(id, game.cursor > 0);
  for (const id of ["forward", "last"]) enable(id, !atEnd(game));
  enable("take-back", takeBackTo >= 0);
  enable("hint", setup.canReview && Boolean(ply.turn) && !botToMove);
  $("hint").setAttribute("aria-pressed", hint);
  enable("to-game", game.line > 0);
  const waiting = game.paused ? game.you !== "both" : game.browsing && player;
  enable("play-on", Boolean(botToMove || (waiting && ply.turn)));
  patch($("play-on"), game.paused || game.browsing ? "Play on" : "Stop");
}

function drawSeats({ setup, game }) {
  for (const side of $("sides").children) side.setAttribute("aria-pressed", side.dataset.value === game.you);
  const served = setup.players.filter(({ name }) => !setup.levels.some((level) => level.name === name));
  const option = ({ name, title }) =>
    html("option", { value: name }, playerName(setup, name), title && `: ${title}`);
  for (const id of ["opponent", "rival"]) {
    patch($(id), [...served, ...setup.levels].map(option));
    if ($(id).value !== game[id]) $(id).value = game[id];
  }
  $("opponent").disabled = game.you === "both";
  $("rival-seat").hidden = game.you !== "neither";
  patch($("opponent-label"), game.you === "neither" ? "White" : "Against");
}
