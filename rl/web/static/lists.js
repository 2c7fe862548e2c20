// Games to open: those of a file, and those that were on the board earlier.
import { boardOf, fromAddress } from "./address.js";
import { $, button, classes, html, patch } from "./dom.js";
import { BLACK, WHITE, transcript } from "./game.js";
import { count, sideName } from "./words.js";

const MOST_LISTED = 200; // of a file's games at one time

let drawn = {}; // the long lists are drawn only when they have changed

export function drawFiles({ setup, game, moves, file, fileMessage, shelf, copied }) {
  patch($("copy"), copied ? "Copied" : "Copy");
  patch($("transcript"), transcript(game, moves));
  patch($("file-message"), fileMessage?.text);
  $("file-message").classList.toggle("bad", Boolean(fileMessage?.bad));
  $("chooser").hidden = !file;
  if (file && file !== drawn.file) drawChooser(file);
  if (shelf !== drawn.shelf || setup !== drawn.setup) drawShelf(setup, shelf);
  drawn = { file, shelf, setup };
}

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
