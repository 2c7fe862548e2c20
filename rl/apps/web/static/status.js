// The lines under the board: whose move it is, and what there is to say about it.
import { $, html, patch } from "./dom.js";
import { atEnd, seat } from "./game.js";
import { isYours } from "./header.js";
import { colourName, margin, playerName, withUnit } from "./words.js";

const SHOWN_OF_LINE = 6;

export function drawStatus(state, scene) {
  const ready = scene?.ply && scene.caughtUp;
  if (state.silent) return show("Waiting for the server…", "Is flipq serve running? Your game is kept.", "waiting");
  if (ready) {
    const mood = scene.note ? "refused" : scene.botToMove && "thinking";
    show(headline(scene), scene.note || comment(scene), mood);
  }
  // A new id makes `patch` create a new element, which restarts the fade animation.
  const passing = ready && scene.ply.passed && !scene.game.browsing;
  // A game that was opened for review shows its last position uncovered.
  const ended = ready && !scene.ply.turn && !(scene.game.opened && scene.game.reviewing);
  patch(
    $("banner"),
    passing && html("p", { id: `pass-${scene.cursor}` }, passed(scene, scene.cursor)),
    ended && html("p", { id: "result" }, outcome(scene)),
  );
}

function outcome({ game, ply }) {
  const winner = Math.sign(ply.margin);
  if (!winner) return "A draw.";
  const [yours, theirs] = [winner, -winner].map((colour) => !game.line && !game.analysis && isYours(game, colour));
  return yours === theirs ? `${colourName(winner)} wins.` : yours ? "You win." : "You lose.";
}

// Why a click on this square plays no move, or "" if it does.
export function whyNot({ setup, ply, caughtUp, botToMove }, name) {
  if (!caughtUp) return "The last move is still on its way to the server.";
  if (!ply.turn) return "The game is over. Step back to try another line, or start a new game.";
  if (botToMove) return `It is ${playerName(setup, botToMove)}'s turn. Press Stop to move for it.`;
  if (ply.legal.includes(name)) return "";
  const index = (name[1] - 1) * setup.columns + "abcdefgh".indexOf(name[0]);
  if (ply.cells[index]) return `${name} is taken. The dots mark the legal moves.`;
  if (setup.game !== "othello") return `${name} is not a legal move. The dots mark those that are.`;
  const [own, other] = [ply.turn, -ply.turn].map((colour) => colourName(colour).toLowerCase());
  return `${name} flips nothing: a move must trap ${other} discs in a line with a ${own} one.`;
}

export const lost = (moveReview) => margin(-moveReview.discs_lost, moveReview.exact);

function show(status, note, mood) {
  patch($("status"), status);
  patch($("note"), note);
  $("table").dataset.mood = mood || "";
}

function headline({ setup, game, ply, player, botToMove }) {
  if (!ply.turn) return ply.result;
  if (botToMove) return `${playerName(setup, botToMove)} is thinking…`;
  const mover = `${colourName(ply.turn)} to move`;
  const place = game.line ? "Variation. " : "";
  if (game.paused || !atEnd(game) || player) return `${place}Move ${game.cursor + 1}: ${mover}.`;
  return `${place}${mover}${game.you === "both" ? "" : ": your turn"}.`;
}

function comment(scene) {
  const note = scene.hint ? adviceNote : scene.quiz ? quizNote : moveNote;
  return [passNote(scene), note(scene)].filter(Boolean).join(" ");
}

function passed({ game, plies }, index) {
  const passer = -plies[index].turn;
  const you = !game.paused && game.you !== "both" && !seat(game, passer);
  return you ? "You have no move and pass." : `${colourName(passer)} has no move and passes.`;
}

function passNote(scene) {
  const { ply, plies, cursor } = scene;
  if (ply.passed) return passed(scene, cursor);
  const before = plies[cursor - 1];
  return before?.passed && `${colourName(-before.turn)} had to pass, so ${colourName(before.turn)} moved again.`;
}

function moveNote(scene) {
  const { setup, game, moves, cursor, ply, player, moveReviews } = scene;
  if (moveReviews[cursor]) return reviewNote(setup, moveReviews[cursor]);
  if (!atEnd(game)) return `Next came ${moves[cursor]}. Any other move starts a variation.`;
  if (scene.wantsAdvice) return adviceNote(scene);
  if (game.line === 0 && game.header?.result) return `Recorded result: ${game.header.result}.`;
  if (!ply.turn) return outcome(scene) + (setup.canReview && !game.reviewing ? " Press Review to see where the game turned." : "");
  if (game.paused && game.you !== "both") return "You move for both sides until you press Play on.";
  return game.browsing && player && `Press Play on for ${playerName(setup, player)} to move.`;
}

function reviewNote(setup, moveReview) {
  const { move, best, exact } = moveReview;
  if (moveReview.given) return `Played ${move}, a move of the given opening.`;
  const played = `Played ${move} (${margin(moveReview.discs, exact)})`;
  if (!moveReview.discs_lost) return `${played}, as good as any.`;
  const better = `${best} (${margin(moveReview.best_discs, exact)})${then(moveReview.line)}`;
  return `${played}, which loses ${cost(setup, moveReview)}. Better is ${better}.`;
}

const cost = (setup, moveReview) => (moveReview.exact ? "" : "about ") + withUnit(setup, lost(moveReview).replace("−", ""));

function quizNote({ setup, moveReviews, cursor, guess, guessed, guessReview, concealing }) {
  const played = moveReviews[cursor];
  if (!guess) return `${played.move} was played, and loses ${cost(setup, played)}. Find a better move.`;
  if (!guessReview) return guessed?.error ?? `Judging ${guess}…`;
  if (concealing) return `Your ${guess} loses ${cost(setup, guessReview)}. Try another, or press Hint.`;
  return `Yes: ${guess} loses ${guessReview.discs_lost ? `only ${cost(setup, guessReview)}` : "nothing"}.`;
}

function adviceNote({ setup, advice }) {
  if (!advice) return "Looking for the best move…";
  if (advice.error) return `${advice.error} Press Hint to ask again.`;
  const [best] = advice.line;
  const discs = margin(advice.discs[best], advice.exact);
  const precision = advice.exact ? "exactly" : "about";
  return `Best is ${best} (${precision} ${withUnit(setup, discs)})${then(advice.line)}.`;
}

const then = (line) => (line.length > 1 ? `, then ${line.slice(1, SHOWN_OF_LINE).join(" ")}` : "");
