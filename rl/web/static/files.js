// Opening and saving games: pastes, files, the clipboard and downloads. The server parses and
// formats them.
import { boardOf, fromAddress } from "./address.js";
import { $, html, reveal } from "./dom.js";
import { BLACK, WHITE, restarted, seek, transcript } from "./game.js";
import { post, upload } from "./server.js";
import { replaceGame, scene, state, update } from "./state.js";
import { sideName } from "./words.js";

let reading = new AbortController();

export function openText(text) {
  if (!text.trim()) return showError("The box is empty. Paste a game into it, or open a file.");
  const address = text.trim().match(/^(?:https?:\/\/[^#\s]*)?(#\S+)$/)?.[1];
  const found = address && fromAddress(address);
  if (!found) return openFile(new File([text], ""));
  if (found.board && found.board !== boardOf(state.setup)) {
    return showError("That game is for another board.");
  }
  const { you, opponent, rival } = found.board ? found.game : state.game;
  show({ ...found.game, you, opponent, rival }, "");
}

export async function openFile(file) {
  reading.abort();
  const { signal } = (reading = new AbortController());
  const { maxBytes } = state.setup;
  const prefix = file.name && `${file.name}: `;
  if (file.size > maxBytes) {
    return showError(`${prefix}This is more than the limit of ${maxBytes / 1e6} MB. Split it.`);
  }
  update({ file: null, fileMessage: { text: "Reading…" } });
  try {
    // Read the file first, so that a folder or a missing file is not reported as a server failure.
    for await (const part of upload("games", await file.arrayBuffer(), signal)) addGames(file.name, part);
  } catch (error) {
    if (!signal.aborted) showError(prefix + error.message);
  }
}

function addGames(name, { total, games }) {
  if (total === 1) return chooseGame(games[0]);
  if (state.file) return update({ file: { ...state.file, games: [...state.file.games, ...games] } });
  update({ file: { name, total, games, chosen: 0, filter: "" }, fileMessage: null });
  reveal("chooser");
}

export function chooseGame({ error, number, start, moves, opening, notes, ...header }) {
  if (error) return showError(error);
  const game = { ...restarted(state.game), start, header, opening, lines: [moves], paused: true };
  update({ file: state.file && { ...state.file, chosen: number } });
  show(seek({ ...game, reviewing: moves.length > 0 }, Infinity), notes.join(" "));
}

function show(game, text) {
  replaceGame(game, { fileMessage: { text } });
  $("paste").blur(); // so that the keys step through the game
  reveal("table");
}

function showError(text) {
  update({ fileMessage: { text, bad: true } });
  reveal("file-message");
}

export const gameText = () => transcript(state.game, scene.moves);

export async function copyGame() {
  if (!gameText()) return showError("There are no moves to copy yet.");
  try {
    await navigator.clipboard.writeText(gameText());
  } catch {
    // A page from another machine has no `clipboard`, since it is not served over HTTPS.
    getSelection().selectAllChildren($("transcript"));
    if (!document.execCommand("copy")) {
      return showError("The moves are selected: copy them by hand.");
    }
  }
  update({ copied: true });
}

export async function saveGame(ending) {
  const { setup, game } = state;
  const question = {
    transcript: gameText(),
    opening: game.opening,
    black: sideName(setup, game, BLACK),
    white: sideName(setup, game, WHITE),
    ...(game.line === 0 && game.header?.result && game.header),
    ending,
  };
  try {
    const href = URL.createObjectURL(new Blob([(await post("save", question)).text]));
    html("a", { href, download: `game${ending}` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    showError(error.message);
  }
}
