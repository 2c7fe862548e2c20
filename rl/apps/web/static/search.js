// Searching a file's games.

export const titleOf = ({ number, black, white, error }) =>
  error ?? `${number}. ${black || white ? `${black || "?"} – ${white || "?"}` : ""}`;

export const detailOf = ({ black, white, event, moves = [] }) => (black || white ? event : moves.slice(0, 8).join(" "));

const plain = (text = "") => text.toLowerCase().split(/\s+/).filter(Boolean).join(" ");

// The games of the player with this very name, or else those that have the phrase, or its words.
export function matching({ games, filter }) {
  const phrase = plain(filter);
  if (!phrase) return games;
  const text = (game) => plain(`${titleOf(game)} ${detailOf(game)} ${game.result ?? ""}`);
  const tests = [
    (game) => [game.black, game.white].map(plain).includes(phrase),
    (game) => has(text(game), phrase),
    (game) => phrase.split(" ").every((word) => has(text(game), word)),
  ];
  return games.filter(tests.find((test) => games.some(test)) ?? (() => false));
}

// A number must be whole: 3 is not in 13, nor in 30.
function has(text, part) {
  const isDigit = (letter) => /\d/.test(letter ?? "");
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) {
    const cutsNumber = (inside, outside) => isDigit(inside) && isDigit(outside);
    if (!cutsNumber(part[0], text[at - 1]) && !cutsNumber(part.at(-1), text[at + part.length])) return true;
  }
  return false;
}

// The number of the file's game that is on the board, or 0.
export const chosenIn = (file, game) => (game.file === file.id ? game.number : 0);

// The next or the previous of the matching games that can be shown, if there is one.
export function neighbour(file, game, direction) {
  const chosen = chosenIn(file, game);
  const others = file.found.filter(({ number, error }) => !error && direction * (number - chosen) > 0);
  return others.at(direction > 0 ? 0 : -1);
}
