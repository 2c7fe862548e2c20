// What the page says of a scene: whose move it is, and what there is to say about it.
import { colourName, count, margin, sideOf, YOU } from "./words.js";

/** @param {Scene} scene */
export function headline({ game, ply, shown, seats, player, thinker }) {
	if (!ply.turn) return shown?.scored;
	if (thinker) return `${thinker.label} is thinking…`;
	const place = game.line ? "Variation. " : "";
	const mover = `${colourName(ply.turn)} to move`;
	if (game.mode === "paused" || !game.canGrow || player) return `${place}Move ${game.cursor + 1}: ${mover}.`;
	return `${place}${mover}${seats.you === "both" ? "" : ": your turn"}.`;
}

/** @param {Scene} scene */
export function comment(scene) {
	const before = scene.plies[scene.game.cursor - 1];
	const again = before?.passed && `${colourName(-before.turn)} had to pass, so ${colourName(before.turn)} moved again.`;
	const note = scene.hint && scene.ply.turn ? adviceNote : scene.quiz ? quizNote : moveNote;
	return scene.note || [passNote(scene) || again, note(scene)].filter(Boolean).join(" ");
}

/** @param {Scene} scene @param {number} colour */
const isYours = ({ game, names }, colour) => !game.line && !game.analysis && names[sideOf(colour)] === YOU;

/** @param {Scene} scene */
export function passNote(scene) {
	const { passed, turn } = scene.ply;
	if (!passed) return "";
	return isYours(scene, -turn) ? "You have no move and pass." : `${colourName(-turn)} has no move and passes.`;
}

/** @param {Scene} scene */
export function outcome(scene) {
	const winner = Math.sign(scene.shown?.margin ?? 0);
	if (!winner) return "A draw.";
	return isYours(scene, winner) ? "You win." : isYours(scene, -winner) ? "You lose." : `${colourName(winner)} wins.`;
}

/** Why a click on this square plays no move, or "" if it does. @param {Scene} scene @param {string} name */
export function whyNot({ setup, ply, shown, thinker }, name) {
	if (!shown) return "The last move is still on its way to the server.";
	if (!ply.turn) return "The game is over. Step back to try another line, or start a new game.";
	if (thinker) return `It is ${thinker.label}'s turn. Press Stop to move for it.`;
	if (ply.legal.includes(name)) return "";
	const index = (Number(name[1]) - 1) * setup.columns + "abcdefgh".indexOf(name[0]);
	if (ply.cells[index]) return `${name} is taken. The dots mark the legal moves.`;
	if (setup.game !== "othello") return `${name} is not a legal move. The dots mark those that are.`;
	return `${name} flips nothing: a move must trap ${sideOf(-ply.turn)} discs in a line with a ${sideOf(ply.turn)} one.`;
}

/** @param {Scene} scene */
export function verdict({ game, review, reviewed, errors, stopsEarly }) {
	if (!game.lines[0].length) return "Each move will be reviewed as it is played.";
	if (!reviewed) return errors.review ?? `Reviewing: ${review.moves.length} of ${game.lines[0].length} moves…`;
	const turning = review.moves.find(({ ply }) => ply === review.turning_ply);
	if (!turning) return `No ${stopsEarly ? "recorded" : "single"} move turned the result.`;
	const better = game.retrying ? "" : `, where ${turning.best} was better`;
	return `◆ The result turned at ${turning.ply}. ${turning.move}${better}.${turning.exact ? "" : " That is an estimate."}`;
}

/** @param {Scene} scene */
function moveNote(scene) {
	const { setup, game, ply, player, canPlayOn } = scene;
	const next = game.moves[game.cursor];
	if (scene.moveReviews[game.cursor]) return reviewNote(setup, scene.moveReviews[game.cursor]);
	if (next) return `Next came ${next.square}. Any other move starts a variation.`;
	if (scene.wantsAdvice) return adviceNote(scene);
	if (!game.line && game.header.result) return `Recorded result: ${game.header.result}.`;
	if (!ply.turn)
		return outcome(scene) + (setup.canReview && !game.reviewing ? " Press Review to see where it turned." : "");
	if (canPlayOn && game.mode === "paused") return "You move for both sides until you press Play on.";
	return canPlayOn && `Press Play on for ${player?.label} to move.`;
}

/** @param {Setup} setup @param {MoveReview} moveReview */
function reviewNote(setup, moveReview) {
	const { move, best, exact, line } = moveReview;
	if (moveReview.given) return `Played ${move}, a move of the given opening.`;
	const played = `Played ${move} (${margin(moveReview.discs, exact)})`;
	if (!moveReview.discs_lost) return `${played}, as good as any.`;
	return `${played}, which loses ${cost(setup, moveReview)}. Better is ${best} (${margin(moveReview.best_discs, exact)})${then(line)}.`;
}

/** @param {Scene} scene */
function quizNote({ setup, game, review, reviewed, guess, guessReview, concealing, errors }) {
	if (!reviewed) return "Looking for the mistakes…";
	const played = review.moves[game.cursor];
	if (!guess) return `${played.move} was played, and loses ${cost(setup, played)}. Find a better move.`;
	if (!guessReview) return errors.review ?? `Judging ${guess}…`;
	if (!concealing)
		return `Yes: ${guess} loses ${guessReview.discs_lost ? `only ${cost(setup, guessReview)}` : "nothing"}.`;
	const saved = played.discs_lost - guessReview.discs_lost;
	if (saved < 1) return `Your ${guess} loses ${cost(setup, guessReview)}. Try another, or press Hint.`;
	const [part, whole] = [saved, played.discs_lost].map((discs) => discs.toFixed(played.exact ? 0 : 1));
	return `Better: ${guess} saves ${part} of the ${count(whole, setup.unit)}. Find the best, or press Hint.`;
}

/** @param {Scene} scene */
function adviceNote({ setup, advice, errors }) {
	if (!advice?.discs) return errors.advice ? `${errors.advice} Press Hint to ask again.` : "Looking for the best move…";
	const discs = count(margin(advice.discs[advice.line[0]], advice.exact), setup.unit);
	return `Best is ${advice.line[0]} (${advice.exact ? "exactly" : "about"} ${discs})${then(advice.line)}.`;
}

/** @param {Setup} setup @param {MoveReview} moveReview */
const cost = ({ unit }, { discs_lost, exact }) =>
	(exact ? "" : "about ") + count(discs_lost.toFixed(exact ? 0 : 1), unit);

/** @param {string[]} line */
const then = (line) => (line.length > 1 ? `, then ${line.slice(1, 6).join(" ")}` : "");
