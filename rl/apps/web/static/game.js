// A game, its variations and who plays each side. Functions return a new game and change nothing.

export const BLACK = 1, WHITE = -1;

export const FRESH = {
  start: "", // the first position, if it is not the usual one
  header: null, // {black, white, result, event, date}; see header.js
  opened: false, // it came from a file or a paste
  analysis: false, // its moves are no longer those that its players made
  file: "", number: 0, note: "", // the file that it came from, its number there, and the reader's notes
  opening: 0, // how many moves were given as an opening; these are not counted as mistakes
  lines: [[]], // the game, then its variations, each with all its moves from the start
  line: 0, // the index of the line that is shown
  cursor: 0, // how many of its moves are on the board
  you: "black", // or "white", "both" or "neither"
  opponent: "", // plays the colour that you do not, or White if `you` is "neither"
  rival: "", // plays Black if `you` is "neither"
  paused: false, // nobody but you moves, until Play on
  browsing: false, // the same, until your next move
  held: false, // browsing goes on at the end of the line too
  reviewing: false,
};

export const movesOf = (game) => game.lines[game.line];

export const atEnd = (game) => game.cursor === movesOf(game).length;

export const transcript = (game, moves) => [game.start, ...moves].join(" ").trim();

// A game that was opened with a result is never changed: new moves become a variation.
export const editable = (game) => game.line > 0 || !game.header?.result;

export const startsWith = (moves, first) => first.every((move, index) => move === moves[index]);

export function sharedLength(moves, others) {
  const index = moves.findIndex((move, i) => move !== others[i]);
  return index < 0 ? moves.length : index;
}

// The name of the player that has this colour, or null if you have it.
export function seat(game, colour) {
  if (game.you === "both" || game.you === (colour === BLACK ? "black" : "white")) return null;
  return game.you === "neither" && colour === BLACK ? game.rival : game.opponent;
}

export function restarted({ you, opponent, rival }) {
  return { ...FRESH, you, opponent, rival };
}

export const hold = (game) => ({ ...game, held: true, browsing: true });

export const release = (game) => ({ ...game, held: false, browsing: false });

// One move alone is what a new game soon has if the computer begins.
export const isWorthKeeping = (game) => game.opened || game.lines[0].length > 1;

// Whether a move now would lengthen the game itself, and not a variation.
export const extendsGame = (game) => !game.line && atEnd(game) && editable(game);

export function seek(game, cursor) {
  const last = movesOf(game).length;
  return { ...game, cursor: Math.max(0, Math.min(last, cursor)), browsing: cursor < last || game.held };
}

// Go to a line that starts with these moves, and add one if there is none.
export function visit(game, moves, cursor) {
  const line = [game.line, ...game.lines.keys()].find((i) => startsWith(game.lines[i], moves));
  if (line !== undefined) return seek({ ...game, line }, cursor);
  return seek(pruned({ ...game, lines: [...game.lines, moves], line: game.lines.length }), cursor);
}

export function play(game, move) {
  const moves = [...movesOf(game).slice(0, game.cursor), move];
  const longer = atEnd(game) && editable(game) ? withMoves(game, moves) : game;
  return release(visit(longer, moves, moves.length));
}

// Keep only the first moves of the line that is shown.
export function cut(game, length) {
  return seek(release(withMoves(game, movesOf(game).slice(0, length))), length);
}

// Switch to the main line. A game that was opened with a result is paused, so no player moves.
export function onMainLine(game) {
  return { ...game, line: 0, paused: game.paused || Boolean(game.header?.result) };
}

export function leaveVariation(game) {
  const fork = sharedLength(movesOf(game), game.lines[0]);
  return seek(onMainLine(game), Math.min(game.cursor, fork));
}

export function dropVariation(game) {
  const lines = game.lines.filter((_, index) => index !== game.line);
  return pruned({ ...leaveVariation(game), lines });
}

// Make the shown variation the main line.
export function promoteVariation(game) {
  const others = game.lines.filter((_, index) => index !== game.line);
  return pruned({ ...game, lines: [movesOf(game), ...others], line: 0 });
}

function withMoves(game, moves) {
  return pruned({ ...game, lines: game.lines.with(game.line, moves) });
}

// Remove each variation that is a prefix of another line.
function pruned(game) {
  const holds = (other, moves) => other !== moves && startsWith(other, moves);
  let lines = game.lines;
  for (const moves of game.lines.slice(1)) {
    if (lines.some((other) => holds(other, moves))) lines = lines.filter((kept) => kept !== moves);
  }
  const shown = movesOf(game);
  const line = lines.includes(shown) ? lines.indexOf(shown) : lines.findIndex((l) => holds(l, shown));
  return { ...game, lines, line };
}
