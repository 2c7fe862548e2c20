// Who played a game, and what else is recorded about it. A game's seats say only who moves next.
import { BLACK, WHITE, seat } from "./game.js";
import { colourName, playerName } from "./words.js";

const YOU = "You", JOINT = " / ";
const NO_HEADER = { black: "", white: "", result: "", event: "", date: "" };

const side = (colour) => colourName(colour).toLowerCase();

function seatName(setup, game, colour) {
  const player = seat(game, colour);
  if (player) return playerName(setup, player);
  return game.you === "both" ? colourName(colour) : YOU;
}

// Whoever has played this colour. Before anybody has, it is whoever is to play it.
export function sideName(setup, game, colour) {
  return game.header ? game.header[side(colour)] || colourName(colour) : seatName(setup, game, colour);
}

export const isYours = (game, colour) => !game.opened && game.header?.[side(colour)] === YOU;

// The game with its players' names written down, so that a change of seats leaves them alone.
export function withNames(setup, game) {
  const [black, white] = [BLACK, WHITE].map((colour) => seatName(setup, game, colour));
  return game.header ? game : { ...game, header: { ...NO_HEADER, black, white } };
}

// Other moves than its players' make a game an analysis, which has no result of its own.
export function asAnalysis(game) {
  return { ...game, analysis: true, note: "", header: game.header && { ...game.header, result: "" } };
}

const hasRecord = ({ opened, header }) => opened && Object.values(header).some(Boolean);

// The game, about to lose its last moves.
export const beforeCut = (game) => (!game.line && hasRecord(game) ? asAnalysis(game) : game);

// The game, about to get one more move of this colour. `player` is null if the move is yours.
export function beforeMove(setup, game, colour, player) {
  if (game.analysis || hasRecord(game)) return asAnalysis(game);
  if (game.opened || !game.header) {
    return game.paused ? game : withNames(setup, { ...game, opened: false, header: null, note: "" });
  }
  const mover = !player && seat(game, colour) ? YOU : seatName(setup, game, colour);
  const names = new Set([...game.header[side(colour)].split(JOINT), mover]);
  return { ...game, header: { ...game.header, [side(colour)]: [...names].join(JOINT) } };
}

// What a file says about the line that is shown. A variation never happened, and says so.
export function detailsOf(setup, game) {
  const { header } = withNames(setup, game);
  if (!game.line && !game.analysis) return header;
  return { ...header, result: "", event: ["Analysis", header.event].filter(Boolean).join(": ") };
}
