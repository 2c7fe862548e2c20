// What each button and key does.
import { fromAddress } from "./address.js";
import { forgetErrors } from "./answers.js";
import { $, reveal } from "./dom.js";
import { chooseGame, copyGame, listMore, openText, saveGame, searchGames } from "./files.js";
import * as games from "./game.js";
import { asAnalysis, beforeCut, withNames } from "./header.js";
import { mistakesOf } from "./scene.js";
import { neighbour } from "./search.js";
import { editGame, keepGame, replaceGame, scene, state, update, withMove } from "./state.js";
import { whyNot } from "./status.js";

const change = (fields) => update({ game: { ...state.game, ...fields } });

const seek = (cursor) => update({ game: games.seek(state.game, cursor) });

// On a phone the lists are below the board, which has to come back into view.
function showBoard() {
  if ($("frame").getBoundingClientRect().top < 0) reveal("table");
}

function square(name) {
  const note = whyNot(scene, name);
  if (!note) return update(scene.quiz ? { guess: name, note } : { game: withMove(name, null), notice: null });
  update({ note });
  reveal("words");
}

function inGame(cursor) {
  update({ game: games.seek(games.onMainLine(state.game), Number(cursor)) });
}

// Past the last mistake, it goes round to the first.
function stepToMistake(direction) {
  const { cursor } = state.game.line ? games.leaveVariation(state.game) : state.game;
  const places = mistakesOf(scene.review).map(({ ply }) => ply - 1);
  const place = direction > 0 ? places.find((p) => p > cursor) : places.findLast((p) => p < cursor);
  if (places.length) inGame(place ?? places.at(direction > 0 ? 0 : -1));
}

function tryAgain() {
  update({ retrying: !state.retrying, hint: false, guess: null });
  if (state.retrying && !scene.quiz) stepToMistake(1);
}

// The seats are for the next move, or the next game. What has been played keeps its players.
function changeSeats(seats) {
  const { setup, game } = state;
  const begun = games.isWorthKeeping(game) || (game.lines[0].length > 0 && !games.seat(game, games.BLACK));
  if (!begun && !game.start) return update({ game: { ...games.restarted({ ...game, ...seats }), reviewing: game.reviewing } });
  update({ game: games.hold({ ...withNames(setup, game), ...seats }) });
}

function hint() {
  const failed = scene.advice?.error;
  forgetErrors();
  update({ hint: state.setup.canReview && (!state.hint || Boolean(failed)), note: "" });
}

function promote() {
  keepGame();
  editGame(asAnalysis(games.promoteVariation(withNames(state.setup, state.game))));
}

function stepThroughFile(direction) {
  chooseGame(neighbour(state.file, state.game, direction), { inPlace: true });
}

function takeBack() {
  if (scene.takeBackTo < 0) return;
  const game = games.cut(beforeCut(state.game), scene.takeBackTo);
  editGame({ ...game, paused: game.paused || game.you === "neither" });
}

function stopOrPlayOn() {
  const stopped = state.game.paused || state.game.browsing;
  update({ game: games.release({ ...state.game, paused: !stopped }) });
}

function newGame() {
  const old = state.game;
  const notice = games.isWorthKeeping(old) ? { text: "New game.", undo: old } : state.notice;
  replaceGame(games.restarted(old), { notice });
  reveal(notice ? "notice" : "table");
}

function tryBetterLine() {
  const { game, moves, cursor, moveReviews } = scene;
  const line = [...moves.slice(0, cursor), ...moveReviews[cursor].line];
  update({ game: games.visit({ ...game, paused: true }, line, cursor + 1) });
  showBoard();
}

function review() {
  forgetErrors();
  change({ reviewing: state.setup.canReview && !state.game.reviewing });
}

const thenShowBoard = (action) => (value) => {
  action(value);
  showBoard();
};

export const actions = {
  square,
  first: () => seek(0),
  back: () => seek(state.game.cursor - 1),
  forward: () => seek(state.game.cursor + 1),
  last: () => seek(Infinity),
  seek: thenShowBoard((cursor) => seek(Number(cursor))),
  scrub: (cursor) => (state.game.reviewing ? inGame(cursor) : seek(cursor)),
  mistake: thenShowBoard(inGame),
  nextMistake: () => stepToMistake(1),
  previousMistake: () => stepToMistake(-1),
  tryBetterLine,
  takeBack,
  stopOrPlayOn,
  newGame,
  tryAgain,
  hint,
  values: () => {
    forgetErrors();
    update({ values: !state.values });
  },
  byReviewer: () => update({ byReviewer: !state.byReviewer }),
  review,
  side: (you) => changeSeats({ you, paused: false }),
  opponent: (opponent) => changeSeats({ opponent }),
  rival: (rival) => changeSeats({ rival }),
  variation: thenShowBoard((line) => update({ game: games.seek({ ...state.game, line: Number(line) }, Infinity) })),
  toGame: () => state.game.line && update({ game: games.leaveVariation(state.game) }),
  promote,
  drop: () => editGame(games.dropVariation(state.game)),
  undo: () => replaceGame(state.notice.undo),
  dismiss: () => update({ notice: null }),
  earlier: thenShowBoard((address) => replaceGame(fromAddress(address).game)),
  load: () => openText($("paste").value),
  browse: () => $("file").click(),
  choose: (number) => chooseGame(state.file.games[number - 1]),
  nextGame: () => stepThroughFile(1),
  previousGame: () => stepThroughFile(-1),
  filter: searchGames,
  listMore,
  copy: copyGame,
  save: saveGame,
};
