// A game as the end of the page's address, such as #f5d6c3&board=othello8&you=white&against=level:3
import { FRESH, atEnd, hold, seek } from "./game.js";

const SIDES = ["black", "white", "both", "neither"];
const HEADER = ["black", "white", "result", "event", "date"];
const CHANGES_AT_ONCE = 90, REST_MS = 10_000; // browsers refuse an address that changes too often
const OVERDUE_KEY = "flipq.address.1"; // the number is the version of what is stored

let changes = 0;
let overdue = null;

export function showAddress(address) {
  overdue = changes < CHANGES_AT_ONCE ? null : address;
  keepForReload();
  if (overdue) return;
  changes++;
  history.replaceState(null, "", address);
  setTimeout(() => {
    changes--;
    if (overdue) showAddress(overdue);
  }, REST_MS);
}

// A reload takes the address that the browser has, which may be behind the game.
function keepForReload() {
  try {
    if (overdue) sessionStorage.setItem(OVERDUE_KEY, JSON.stringify({ [location.hash]: overdue }));
    else sessionStorage.removeItem(OVERDUE_KEY);
  } catch {
    // Storage is switched off.
  }
}

export function catchUpAfterReload() {
  try {
    const address = JSON.parse(sessionStorage.getItem(OVERDUE_KEY))?.[location.hash];
    if (address) history.replaceState(null, "", address);
  } catch {
    // As above.
  }
}

// Add the current address to the history, so that the browser's Back returns to it.
export function leaveAddress() {
  if (overdue) history.replaceState(null, "", overdue);
  history.pushState(null, "", location.href);
}

export const boardOf = (setup) => setup.game + setup.size;

export function toAddress(game, board) {
  const [moves, ...variations] = game.lines.map((line) => line.join(""));
  const fields = [
    ["board", board],
    ["start", game.start],
    ["you", game.you],
    ["against", game.opponent],
    ["rival", game.you === "neither" && game.rival],
    ...variations.map((variation) => ["try", variation]),
    ["line", game.line > 0 && String(game.line)],
    ["at", !atEnd(game) && String(game.cursor)],
    ["paused", game.paused && "1"],
    ["held", game.held && "1"],
    ["review", game.reviewing && "1"],
    ["opening", game.opening > 0 && String(game.opening)],
    ["opened", game.opened && "1"],
    ["analysis", game.analysis && "1"],
    ["file", game.file],
    ["number", game.number > 0 && String(game.number)],
    ["note", game.note],
    ...HEADER.map((name) => [name, game.header?.[name]]),
  ];
  const query = new URLSearchParams(fields.filter(([, value]) => value));
  return `#${moves}&${query}`.replaceAll("%3A", ":");
}

// The game and its board, or null if the address is not in the format that `toAddress` writes.
export function fromAddress(address) {
  const [, moves, query] = address.match(/^#?((?:[a-h][1-8])*)(?:&(.*))?$/i) ?? [];
  if (moves === undefined) return null;
  const fields = new URLSearchParams(query);
  const text = (name) => fields.get(name) ?? "";
  const number = (name) => (/^\d+$/.test(text(name)) ? Number(text(name)) : Infinity);
  const lines = [moves, ...fields.getAll("try")].map(squares);
  const game = {
    ...FRESH,
    start: text("start"),
    header: text("opened") || text("black") ? Object.fromEntries(HEADER.map((name) => [name, text(name)])) : null,
    opened: Boolean(text("opened")),
    analysis: Boolean(text("analysis")),
    file: text("file"),
    number: Number(text("number")) || 0,
    note: text("note"),
    lines,
    line: number("line") < lines.length ? number("line") : 0,
    you: SIDES.includes(text("you")) ? text("you") : FRESH.you,
    opponent: text("against"),
    rival: text("rival"),
    paused: Boolean(text("paused")),
    reviewing: Boolean(text("review")),
    opening: number("opening") <= lines[0].length ? number("opening") : 0,
  };
  // An address with only moves is a game to look at, so no player moves until asked to.
  const held = text("held") || (moves && query === undefined);
  return { game: seek(held ? hold(game) : game, number("at")), board: text("board") };
}

const squares = (text) => text.toLowerCase().match(/.{1,2}/g) ?? [];
