// Earlier games, kept in the browser's local storage so that none is lost by accident.
import { fromAddress, toAddress } from "./address.js";
import { isWorthKeeping, startsWith } from "./game.js";

const KEY = "flipq.games.1"; // the number is the version of what is stored
const MOST = 50;

// Entries of {address, time}, the newest first.
export function readShelf() {
  try {
    return JSON.parse(localStorage.getItem(KEY)) ?? [];
  } catch {
    return []; // storage is switched off; the browser's own history still has the games
  }
}

export function shelve(game, board) {
  if (!isWorthKeeping(game)) return;
  const others = readShelf().filter(
    ({ address }) => !isContainedIn(fromAddress(address), game, board),
  );
  const entries = [{ address: toAddress(game, board), time: Date.now() }, ...others];
  try {
    localStorage.setItem(KEY, JSON.stringify(entries.slice(0, MOST)));
  } catch {
    // As above.
  }
}

// Whether this is the same players' game, and holds every move of the older one.
function isContainedIn(older, game, board) {
  const held = (moves) => game.lines.some((line) => startsWith(line, moves));
  return older.board === board && identity(older.game) === identity(game) && older.game.lines.every(held);
}

function identity({ start, analysis, header, you, opponent }) {
  const players = header ? [header.black, header.white, header.result, header.event, header.date] : [you, opponent];
  return JSON.stringify([start, analysis, players]);
}
