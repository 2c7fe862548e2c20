// What each button and key does.
import { fromAddress } from "./address.js";
import { forgetErrors } from "./answers.js";
import { $, reveal } from "./dom.js";
import { chooseGame, copyGame, openText, saveGame } from "./files.js";
import * as games from "./game.js";
import { mistakesOf } from "./scene.js";
import { editGame, replaceGame, scene, state, update } from "./state.js";
import { whyNot } from "./status.js";

const change = (fields) => update({ game: { ...state.game, ...fields } });

const seek = (cursor) => update({ game: games.seek(state.game, cursor) });

// On a phone the lists are below the board, which has to come back into view.
function showBoard() {
  if ($("frame").getBoundingClientRect().top < 0) reveal("table");
}

function square(name) {
  const note = whyNot(scene, name);
  if (!note) return update({ game: games.play(state.game, name), notice: null });
  update({ note });
  reveal("words");
}

function inGame(cursor) {
  update({ game: games.seek(games.onMainLine(state.game), Number(cursor)) });
}

function stepToMistake(direction) {
  const { cursor } = state.game.line ? games.leaveVariation(state.game) : state.game;
  const places = mistakesOf(scene.review).map(({ ply }) => ply - 1);
  const place = direction > 0 ? places.find((p) => p > cursor) : places.findLast((p) => p < cursor);
  if (place !== undefined) inGame(place);
}

function takeBack() {
  if (scene.takeBackTo < 0) return;
  const game = games.cut(state.game, scene.takeBackTo);
  editGame({ ...game, paused: game.paused || game.you === "neither" });
}

function stopOrPlayOn() {
  const stopped = state.game.paused || state.game.browsing;
  change({ paused: !stopped, browsing: false });
}

function newGame() {
  const old = state.game;
  const notice = old.lines[0].length ? { text: "New game.", undo: old } : state.notice;
  replaceGame(games.restarted(old), { notice, fileMessage: null });
  reveal("table");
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
  hint: () => update({ hint: state.setup.canReview && !state.hint, note: "" }),
  values: () => update({ values: !state.values }),
  review,
  side: (you) => change({ you, paused: false }),
  opponent: (opponent) => change({ opponent }),
  rival: (rival) => change({ rival }),
  variation: thenShowBoard((line) => update({ game: games.seek({ ...state.game, line: Number(line) }, Infinity) })),
  toGame: () => state.game.line && update({ game: games.leaveVariation(state.game) }),
  promote: () => editGame(games.promoteVariation(state.game)),
  drop: () => editGame(games.dropVariation(state.game)),
  undo: () => replaceGame(state.notice.undo),
  dismiss: () => update({ notice: null }),
  earlier: thenShowBoard((address) => replaceGame(fromAddress(address).game)),
  load: () => openText($("paste").value),
  browse: () => $("file").click(),
  choose: (number) => chooseGame(state.file.games[number - 1]),
  filter: (filter) => update({ file: { ...state.file, filter } }),
  copy: copyGame,
  save: saveGame,
};
