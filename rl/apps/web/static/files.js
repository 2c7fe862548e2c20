// Opening and saving games: pastes, files, the clipboard and downloads. The server parses and
// formats them.
import { boardOf, fromAddress } from "./address.js";
import { $, html, reveal } from "./dom.js";
import { restarted, seek, transcript } from "./game.js";
import { detailsOf } from "./header.js";
import { matching } from "./search.js";
import { post, send } from "./server.js";
import { replaceGame, scene, state, update } from "./state.js";

const LISTED_AT_ONCE = 200; // games

// The upload that has not answered yet, and the one that fills the list. The list stays until
// another file of many games takes its place.
let waiting = null, listing = null;

export function openText(text) {
  if (!text.trim()) return showError("The box is empty. Paste a game into it, or open a file.");
  const address = text.trim().match(/^(?:https?:\/\/[^#\s]*)?(#\S+)$/)?.[1];
  const found = address && fromAddress(address);
  if (!found) return openFile(new File([text], ""));
  if (found.board && found.board !== boardOf(state.setup)) {
    return showError("That game is for another board.");
  }
  const { you, opponent, rival } = found.board ? found.game : state.game;
  show({ ...found.game, you, opponent, rival });
}

export async function openFile(file) {
  if (waiting !== listing) waiting?.abort();
  const upload = (waiting = new AbortController());
  const { maxBytes } = state.setup;
  const prefix = file.name && `${file.name}: `;
  if (file.size > maxBytes) {
    return showError(`${prefix}This is more than the limit of ${maxBytes / 1e6} MB. Split it.`);
  }
  update({ fileMessage: { text: "Reading…" } });
  try {
    // Read the file first, so that a folder or a missing file is not reported as a server failure.
    for await (const part of send("games", await file.arrayBuffer(), upload.signal)) addGames(file, upload, part);
  } catch (error) {
    if (!upload.signal.aborted) showError(prefix + error.message);
  }
}

function addGames({ name, size }, upload, { total, games }) {
  if (total === 1) return chooseGame(games[0], { listed: false });
  if (upload === listing) return changeFile({ games: [...state.file.games, ...games] });
  listing?.abort();
  listing = upload;
  changeFile({ id: `${name}:${size}`, name, total, games, filter: "", listed: LISTED_AT_ONCE }, { fileMessage: null });
  reveal("chooser");
}

function changeFile(fields, change = {}) {
  const file = { ...state.file, ...fields };
  update({ file: { ...file, found: matching(file) }, ...change });
}

export const searchGames = (filter) => changeFile({ filter, listed: LISTED_AT_ONCE });

export const listMore = () => changeFile({ listed: state.file.listed + LISTED_AT_ONCE });

// `inPlace` keeps the page where it is, so that Next can be pressed again.
export function chooseGame({ error, number, start, moves, opening, notes, ...header }, { listed = true, inPlace = false } = {}) {
  if (error) return showError(error);
  const source = { opened: true, header, note: notes.join(" "), ...(listed && { file: state.file.id, number }) };
  const game = { ...restarted(state.game), ...source, start, opening, lines: [moves], paused: true };
  if (listed && state.file.found.findIndex((each) => each.number === number) >= state.file.listed) listMore();
  (inPlace ? replaceGame : show)(seek({ ...game, reviewing: moves.length > 0 }, Infinity));
}

function show(game) {
  replaceGame(game);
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
  const question = { transcript: gameText(), opening: game.opening, ...detailsOf(setup, game), ending };
  try {
    const href = URL.createObjectURL(new Blob([(await post("save", question)).text]));
    html("a", { href, download: `game${ending}` }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    showError(error.message);
  }
}
