// This tab's whole state. The page is redrawn from it after each change.
import { boardOf, fromAddress, leaveAddress, showAddress, toAddress } from "./address.js";
import { forgetAll, setRequests, remember, rememberPlies } from "./answers.js";
import { draw } from "./draw.js";
import { keepingFocus } from "./focus.js";
import { FRESH, extendsGame, isWorthKeeping, play, restarted } from "./game.js";
import { beforeMove } from "./header.js";
import { questionsOf, sceneOf } from "./scene.js";
import { readShelf, shelve } from "./shelf.js";
import { playerName } from "./words.js";

export let state = {
  setup: null, // the server's board and players
  silent: false, // the server does not answer
  game: FRESH,
  values: false, // whether the players' values are shown
  byReviewer: false, // whether the reviewer's values are shown before them
  hint: false,
  retrying: false, // Try again: the better move is hidden at each mistake
  guess: null, // the move that you have tried there
  copied: false,
  note: "", // about the last click
  notice: null, // {text, undo}: about a game that was replaced or could not be shown
  file: null, // {id, name, total, games, filter, found, listed}: a file of many games
  fileMessage: null, // {text, bad}: beside the box for pasting
  shelf: readShelf(),
};
export let scene = null;

let lastGood = null; // the latest game that the server could replay

export function update(change = {}) {
  const before = state;
  const outdated = change.game && { hint: false, guess: null, note: "", copied: false };
  state = { ...state, ...outdated, ...change };
  scene = state.setup && sceneOf(state);
  const questions = scene ? questionsOf(scene) : [];
  setRequests(questions, receive);
  if (scene?.plies.length > scene?.moves.length) lastGood = state.game;
  if (state.game !== before.game) showAddress(toAddress(state.game, boardOf(state.setup)));
  keepingFocus(() => draw(state, scene, questions.length > 0));
}

// The game after this move. `player` is null if it is yours.
export function withMove(move, player) {
  const { setup, game } = state;
  return play(extendsGame(game) ? beforeMove(setup, game, scene.ply.turn, player) : game, move);
}

// Put another game on the board, and add the old one to the earlier games.
export function replaceGame(game, change = {}) {
  keepGame();
  if (isWorthKeeping(state.game)) leaveAddress();
  update({ game: withKnownPlayers(game), notice: null, fileMessage: null, ...change });
}

// Make a change that discards moves. The browser's Back undoes it.
export function editGame(game) {
  leaveAddress();
  update({ game, notice: null });
}

export function keepGame() {
  if (!state.setup || !lastGood) return;
  shelve(lastGood, boardOf(state.setup));
  state = { ...state, shelf: readShelf() };
}

// Show the game in the address. False if the address is some other text.
export function followAddress() {
  const found = fromAddress(location.hash);
  keepGame();
  if (!found) {
    update({ game: withKnownPlayers(state.game) });
  } else if (found.board && found.board !== boardOf(state.setup)) {
    leaveBoard(found.game, found.board);
  } else {
    update({ game: withKnownPlayers(found.game), notice: unknownPlayer(found.game), fileMessage: null });
  }
  return Boolean(found);
}

// The server has started, or started again with what may be other players and another board.
export function followServer(setup) {
  const before = state.setup;
  forgetAll();
  state = { ...state, setup, values: state.values || setup.players.length > 1 };
  if (!before) return;
  if (boardOf(before) === boardOf(setup)) update({ game: withKnownPlayers(state.game) });
  else leaveBoard(state.game, boardOf(before));
}

function leaveBoard(game, board) {
  shelve(game, board);
  lastGood = null;
  const { columns, rows } = state.setup;
  const kept = isWorthKeeping(game) ? " Your game will be under Earlier games when its board is served." : "";
  const text = `The server now plays ${columns}×${rows} ${state.setup.game}.${kept}`;
  update({
    game: withKnownPlayers(restarted(game)), notice: { text }, file: null, shelf: readShelf(),
  });
}

// The game, with any player that this server lacks replaced by one that it has.
function withKnownPlayers(game) {
  const { players, levels, canReview } = state.setup;
  const offered = (name) => [...players, ...levels].some((player) => player.name === name);
  return {
    ...game,
    opponent: offered(game.opponent) ? game.opponent : players[0].name,
    rival: offered(game.rival) ? game.rival : players.at(-1).name,
    reviewing: game.reviewing && canReview,
  };
}

function unknownPlayer(game) {
  const known = withKnownPlayers(game);
  const seat = ["opponent", "rival"].find((each) => game[each] && game[each] !== known[each]);
  if (!seat) return null;
  return { text: `There is no player “${game[seat]}” here, so ${playerName(state.setup, known[seat])} plays.` };
}

function receive(question, answer) {
  const { game } = state;
  if (question.route === "move") {
    update(answer.error ? { game: { ...game, paused: true }, note: answer.error } : { game: withMove(answer.move, question.body.name) });
  } else if (question.route !== "positions") {
    remember(question, answer);
    update();
  } else if (answer.error) {
    keepGame();
    const text = `That game cannot be shown: ${answer.error}`;
    const fileMessage = { text: `Not shown: ${question.body.transcript}`, bad: true };
    update({ game: lastGood && lastGood !== game ? lastGood : restarted(game), notice: { text }, fileMessage });
  } else {
    rememberPlies(game.start, answer);
    update();
  }
}
