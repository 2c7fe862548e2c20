// Games to open: those of a file, and those that were on the board earlier.
import { boardOf, fromAddress } from "./address.js";
import { $, button, classes, enable, html, patch, scrollWithin } from "./dom.js";
import { BLACK, WHITE, transcript } from "./game.js";
import { sideName } from "./header.js";
import { chosenIn, detailOf, neighbour, titleOf } from "./search.js";
import { count } from "./words.js";

let drawn = {}; // the long lists are drawn only when they have changed

export function drawFiles({ setup, game, moves, file, fileMessage, shelf, copied }) {
  patch($("copy"), copied ? "Copied" : "Copy");
  patch($("transcript"), transcript(game, moves));
  patch($("file-message"), fileMessage?.text ?? game.note);
  $("file-message").classList.toggle("bad", Boolean(fileMessage?.bad));
  $("chooser").hidden = !file;
  const chosen = file && chosenIn(file, game);
  if (file && (file !== drawn.file || chosen !== drawn.chosen)) drawChooser(file, game, chosen);
  if (shelf !== drawn.shelf || setup !== drawn.setup) drawShelf(setup, shelf);
  drawn = { file, chosen, shelf, setup };
}

function drawChooser(file, shown, chosen) {
  const { name, total, games, filter, found, listed } = file;
  const row = (game) =>
    button(
      "choose",
      game.number,
      { class: classes({ bad: game.error }), "aria-current": game.number === chosen },
      html("span", {}, titleOf(game), " ", html("small", {}, detailOf(game))),
      html("b", {}, game.result),
    );
  const bad = games.filter((game) => game.error).length;
  patch($("games"), found.slice(0, listed).map(row));
  if (chosen !== drawn.chosen) scrollWithin($("games"), $("games").querySelector("[aria-current=true]"));
  $("more").hidden = found.length <= listed;
  enable("previous-game", Boolean(neighbour(file, shown, -1)));
  enable("next-game", Boolean(neighbour(file, shown, 1)));
  patch(
    $("games-count"),
    `${count(total, "game")}${name && ` in ${name}`}. Choose one.`,
    games.length < total && ` Read so far: ${games.length}.`,
    bad && ` ${bad} cannot be shown.`,
    filter.trim() && (found.length ? ` Found: ${count(found.length, "game")}.` : " None matches."),
    found.length > listed && ` The first ${listed} are listed.`,
  );
  if ($("filter").value !== filter) $("filter").value = filter;
}

function drawShelf(setup, shelf) {
  const rows = shelf.flatMap(({ address, time }) => {
    const { game, board } = fromAddress(address);
    const names = [BLACK, WHITE].map((colour) => sideName(setup, game, colour)).join(" – ");
    const when = new Date(time).toLocaleString([], { dateStyle: "short", timeStyle: "short" });
    const label = html("span", {}, names, " ", html("small", {}, game.analysis && "analysis, ", when));
    const length = html("b", {}, count(game.lines[0].length, "move"));
    return board === boardOf(setup) ? [button("earlier", address, {}, label, length)] : [];
  });
  $("earlier").hidden = !rows.length;
  patch($("shelf"), rows);
}
