// Drawing the whole page from one scene. Nothing is read back from it.
import { boardOf, fromAddress } from "./address.js";
import { $, button, classes, enable, html, patch } from "./dom.js";
import { BLACK, WHITE, atEnd, transcript } from "./game.js";
import { drawGraph } from "./graph.js";
import { drawMoves } from "./moves.js";
import { drawReview } from "./review.js";
import { drawBoard } from "./squares.js";
import { drawStatus } from "./status.js";
import { drawValues } from "./values.js";
import { colourName, count, playerName, sideName } from "./words.js";

const MOST_LISTED = 200; // of a file's games at one time

export function draw(state, scene, busy) {
  document.body.setAttribute("aria-busy", busy || !scene);
  drawStatus(state, scene);
  drawNotice(state);
  if (!scene) return;
  drawOpening(scene);
  // The position is a few milliseconds away as a rule, and an earlier one would only flicker.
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
  const searching = setup.players.some((player) => player.usesSearch) ? ", with search" : "";
  const names = setup.players.map((player) => player.name).join(" and ");
  patch($("about"), `${setup.columns}×${setup.rows} ${setup.game}: ${names}${searching}`);
}

function drawControls({ setup, game, ply, player, thinker, hint, takeBackTo }) {
  for (const id of ["first", "back"]) enable(id, game.cursor > 0);
  for (const id of ["forward", "last"]) enable(id, !atEnd(game));
  enable("take-back", takeBackTo >= 0);
  enable("hint", setup.canReview && Boolean(ply.turn) && !thinker);
  $("hint").setAttribute("aria-pressed", hint);
  enable("to-game", game.line > 0);
  const waiting = game.paused ? game.you !== "both" : game.browsing && player;
  enable("play-on", Boolean(thinker || (waiting && ply.turn)));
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

function drawOpening({ setup, game, moves, file, fileMessage, shelf }) {
  patch($("transcript"), transcript(game, moves));
  patch($("file-message"), fileMessage?.text);
  $("file-message").classList.toggle("bad", Boolean(fileMessage?.bad));
  $("chooser").hidden = !file;
  if (file && file !== drawn.file) drawChooser(file);
  if (shelf !== drawn.shelf || setup !== drawn.setup) drawShelf(setup, shelf);
  drawn = { file, shelf, setup };
}

let drawn = {}; // the long lists are drawn only when they have changed

function drawChooser({ name, total, games, chosen, filter }) {
  const title = ({ number, black, white, error }) =>
    error ?? `${number}. ${black || white ? `${black || "?"} – ${white || "?"}` : ""}`;
  const detail = ({ black, white, event, moves = [] }) => (black || white ? event : moves.slice(0, 8).join(" "));
  const words = filter.toLowerCase().split(" ");
  const matches = (game) => {
    const text = `${title(game)} ${detail(game)} ${game.result ?? ""}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const found = games.filter(matches);
  const row = (game) =>
    button(
      "choose",
      game.number,
      { class: classes({ bad: game.error }), "aria-current": game.number === chosen },
      html("span", {}, title(game), " ", html("small", {}, detail(game))),
      html("b", {}, game.result),
    );
  const bad = games.filter((game) => game.error).length;
  patch($("games"), found.slice(0, MOST_LISTED).map(row));
  patch(
    $("games-count"),
    `${count(total, "game")}${name && ` in ${name}`}. Choose one.`,
    games.length < total && ` Read so far: ${games.length}.`,
    bad && ` ${bad} cannot be shown.`,
    !found.length && " None matches.",
    found.length > MOST_LISTED && ` ${MOST_LISTED} are listed; search for the rest.`,
  );
  if ($("filter").value !== filter) $("filter").value = filter;
}

function drawShelf(setup, shelf) {
  const rows = shelf.flatMap(({ address, time }) => {
    const { game, board } = fromAddress(address);
    const names = [BLACK, WHITE].map((colour) => sideName(setup, game, colour)).join(" – ");
    const when = new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const label = html("span", {}, names, " ", html("small", {}, when));
    const length = html("b", {}, count(game.lines[0].length, "move"));
    return board === boardOf(setup) ? [button("earlier", address, {}, label, length)] : [];
  });
  $("earlier").hidden = !rows.length;
  patch($("shelf"), rows);
}
