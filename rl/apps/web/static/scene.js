// The scene: what to show, derived from the game and the server's answers, and what to ask next.
import { answerTo, plyAfter } from "./answers.js";
import { atEnd, editable, movesOf, seat, transcript } from "./game.js";
import { playerName } from "./words.js";

export const MISTAKE = 4, BLUNDER = 10; // discs lost
const AS_GOOD = 1; // a move that loses less is no mistake
const REVIEW_STEP = 4; // moves to a request, so that the graph grows as you watch
const MOVE_MS = 500, PASS_MS = 1800; // pauses, to see the flips and to read the notice of a pass

export function sceneOf(state) {
  const { game } = state;
  const moves = movesOf(game);
  const plies = knownPlies(game, moves);
  const cursor = Math.min(game.cursor, plies.length - 1);
  const ply = plies[cursor];
  const caughtUp = cursor === game.cursor;
  const player = ply?.turn ? seat(game, ply.turn) : null;
  // The name of the computer player that should move now, or null.
  const botToMove = caughtUp && !game.paused && !game.browsing ? player : null;
  const moveReviews = reviewOf(game, moves)?.moves ?? [];
  const studying = game.reviewing && (game.paused || game.browsing) && !moveReviews[cursor];
  const wantsAdvice = Boolean(ply?.turn) && (state.hint || studying);
  const review = reviewOf(game, game.lines[0]);
  // At a mistake, Try again hides the answer until you find it or ask for a hint.
  const quiz = state.retrying && !game.line && !state.hint && Boolean(severity(review?.moves[cursor], review));
  const guessed = quiz && state.guess ? answerTo(guessQuestion({ ...state, moves, cursor })) : undefined;
  const guessReview = guessed?.moves?.at(-1);
  const concealing = quiz && !(guessReview?.discs_lost < AS_GOOD);
  const scene = {
    ...state, moves, plies, cursor, ply, caughtUp, player, botToMove, moveReviews, wantsAdvice, review,
    quiz, guessed, guessReview, concealing,
  };
  return {
    ...scene,
    advisers: advisersOf(scene),
    advice: wantsAdvice ? adviceAt(scene, null, cursor) : undefined,
    takeBackTo: takeBackTo(scene),
  };
}

// A player's advice after this many moves of the shown line; the reviewer's if the name is null.
export const adviceAt = (scene, name, index) => answerTo(adviceQuestion(scene, name, index));

export function severity(moveReview, review) {
  if (!moveReview) return "";
  if (moveReview.discs_lost >= BLUNDER) return "blunder";
  return moveReview.discs_lost >= MISTAKE || moveReview.ply === review?.turning_ply
    ? "mistake"
    : "";
}

export const mistakesOf = (review) =>
  review?.moves.filter((moveReview) => severity(moveReview, review)) ?? [];

export function questionsOf(scene) {
  const { game, moves, plies, ply, cursor, botToMove } = scene;
  if (plies.length <= moves.length) return [{ route: "positions", body: { transcript: transcript(game, moves) } }];
  const here = transcript(game, moves.slice(0, cursor));
  const pause = ply.passed ? PASS_MS : MOVE_MS;
  const advice = [
    scene.quiz && scene.guess && guessQuestion(scene),
    scene.wantsAdvice && adviceQuestion(scene, null, cursor),
    ...scene.advisers.map((adviser) => nextAdviceQuestion(scene, adviser)),
  ];
  return [
    botToMove && { route: "move", body: { transcript: here, name: botToMove }, pause },
    game.reviewing && (nextReviewQuestion(game, moves) ?? nextReviewQuestion(game, game.lines[0])),
    ...advice.filter((question) => question && !answerTo(question)),
  ].filter(Boolean);
}

function knownPlies(game, moves) {
  const plies = [];
  while (plies.length <= moves.length) {
    const ply = plyAfter(transcript(game, moves.slice(0, plies.length)));
    if (!ply) break;
    plies.push(ply);
  }
  return plies;
}

// The players whose values are shown. The reviewer comes first whenever its advice is on the board.
function advisersOf({ setup, game, values, byReviewer, hint, concealing }) {
  if (!values || concealing) return [];
  const reviewer = setup.canReview && (byReviewer || hint || game.reviewing);
  const named = setup.players.filter((player) => player.hasValues);
  return [
    ...(reviewer ? [{ name: null, label: "Reviewer", hasDiscs: true, style: "reviewer" }] : []),
    ...named.map((player, i) => ({ ...player, label: playerName(setup, player.name), style: `player-${i}` })),
  ];
}

// The length of the line without your last move, or -1 if there is none to take back.
function takeBackTo({ game, plies, caughtUp }) {
  if (!caughtUp || !atEnd(game) || !editable(game)) return -1;
  const anyMove = game.paused || game.you === "neither";
  return plies.slice(0, -1).findLastIndex((ply) => anyMove || !seat(game, ply.turn));
}

function adviceQuestion({ game, moves }, name, index) {
  return { route: "advice", body: { transcript: transcript(game, moves.slice(0, index)), name } };
}

// Ask about the position on the board first, and then the rest of the graph, one at a time.
function nextAdviceQuestion(scene, { name, hasDiscs }) {
  const graphed = name && hasDiscs && !scene.game.reviewing && !document.hidden;
  const wanted = [scene.cursor, ...(graphed ? scene.plies.keys() : [])];
  const index = wanted.find((i) => scene.plies[i].turn && !adviceAt(scene, name, i));
  return index !== undefined && adviceQuestion(scene, name, index);
}

function reviewQuestion(game, moves) {
  return { route: "review", body: { transcript: transcript(game, moves), opening: game.opening } };
}

const guessQuestion = ({ game, moves, cursor, guess }) => reviewQuestion(game, [...moves.slice(0, cursor), guess]);

// The review of as many of these moves as have been reviewed.
function reviewOf(game, moves) {
  for (let length = game.reviewing ? moves.length : 0; length > 0; length--) {
    const review = answerTo(reviewQuestion(game, moves.slice(0, length)));
    if (review) return { moves: [], ...review, done: length === moves.length };
  }
}

function nextReviewQuestion(game, moves) {
  const review = reviewOf(game, moves);
  if (!moves.length || review?.done || review?.error) return;
  return reviewQuestion(game, moves.slice(0, (review?.moves.length ?? 0) + REVIEW_STEP));
}
