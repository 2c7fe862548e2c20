// The scene: the state, what follows from it and the server's answers, and the questions still to be asked.
import { BLUNDER, opinionsOf } from "./opinions.js";
import { reseated, seat, seatLabel } from "./seats.js";
import { State } from "./state.js";
import { BLACK, colourName, sideOf, WHITE, YOU } from "./words.js";

const MISTAKE = 4; // discs lost
const AS_GOOD = 1; // a guess that loses less is right
const REVIEW_STEP = 4; // moves to a request, so that the graph grows as you watch
const MOVE_MS = 500; // time to see the flips
const PASS_MS = 1800; // time to read the notice of a pass

/** @param {MoveReview | undefined} moveReview @param {Answers["review"]} [review] */
export function severity(moveReview, review) {
	if (!moveReview) return "";
	if (moveReview.discs_lost >= BLUNDER) return "blunder";
	return moveReview.discs_lost >= MISTAKE || moveReview.ply === review?.turning_ply ? "mistake" : "";
}

/** @param {string} route @param {Asked} body */
const keyOf = (route, body) => route + JSON.stringify(body);

export class Scene extends State {
	/** @param {State} state */
	constructor(state) {
		super(state.setup);
		Object.assign(this, state);
		const { game, hint } = state;
		/** @type {Question[]} */ this.questions = [];
		/** @type {Record<string, string>} Under the player's name, or else the route. */ this.errors = {};
		this.chosen = game.file === this.file?.id ? game.number : 0; // the file's game that is on the board

		// The positions, and who has played and is to play.
		const main = this.ask("positions", { transcript: game.mainLine });
		this.shown = main && this.ask("positions", { transcript: game.transcript() });
		this.plies = this.shown?.plies ?? [];
		/** @type {Ply} */ this.ply = this.plies[game.cursor] ?? { cells: [], turn: 0, passed: false, legal: [] };
		this.result = game.header.result || main?.result || "";
		this.stopsEarly = Boolean(game.header.result) && !main?.result;
		const [black, white] = [BLACK, WHITE].map((colour) => this.moversOf(colour, main?.plies ?? []));
		this.seats = main?.result && !game.opened ? this.seatsOf(black, white) : this.pickers;
		const names = [this.nameOf(BLACK, black), this.nameOf(WHITE, white)];
		this.names = names.every((name) => name === YOU) ? { black: "", white: "" } : { black: names[0], white: names[1] };
		this.players = [BLACK, WHITE].map((colour) => this.sideName(colour)).join(" – ");
		const analysis = { result: "", event: ["Analysis", game.header.event].filter(Boolean).join(": ") };
		this.header = { ...game.header, ...this.names, ...((game.line || game.analysis) && analysis) }; // of the shown line
		this.player = this.ply.turn ? seat(this.seats, this.ply.turn) : null;
		this.thinker = game.mode === "playing" && game.canGrow ? this.player : null;
		const pause = this.ply.passed ? PASS_MS : MOVE_MS;
		if (this.thinker) this.ask("move", { transcript: game.transcript(), name: this.thinker.name }, pause);
		this.canPlayOn =
			!this.thinker && Boolean(this.player || (this.ply.turn && game.mode === "paused" && this.seats.you !== "both"));
		const anyMove = game.mode === "paused" || this.seats.you === "neither";
		this.takeBackTo = this.plies.slice(0, game.cursor).findLastIndex(({ turn }) => anyMove || !seat(this.seats, turn));

		// The reviews of the shown line and of the main line.
		const own = this.reviewOf(game.moves);
		this.moveReviews = own.moves;
		this.review = game.line ? this.reviewOf(game.lines[0]) : own;
		this.reviewed = this.review.moves.length === game.lines[0].length;
		this.mistakes = this.review.moves.filter((each) => severity(each, this.review));
		this.studied = this.mistakes.filter(({ colour }) => colour === (this.mistakesOf || colour));

		// Try again hides the answer until you find it or ask for a hint. Any move may be a mistake until the review ends.
		const atMistake = !this.reviewed || this.studied.some(({ ply }) => ply === game.cursor + 1);
		this.quiz = game.reviewing && game.retrying && game.cursor < game.fork && !hint && atMistake;
		const guessed = [...game.moves.slice(0, game.cursor), { square: this.guess, by: YOU }];
		this.guessReview = this.quiz && this.guess ? this.ask("review", this.aboutMoves(guessed))?.moves.at(-1) : undefined;
		this.concealing = this.quiz && !(this.guessReview && this.guessReview.discs_lost < AS_GOOD);

		const studying = game.reviewing && !(game.mode === "playing" && game.canGrow) && !own.moves[game.cursor];
		this.wantsAdvice = Boolean(this.ply.turn) && (hint || (studying && !this.concealing));
		this.advice = this.wantsAdvice ? this.ask("advice", this.aboutPosition(game.cursor)) : undefined;
		this.opinions = opinionsOf(this);
	}

	/** The answer, if it has come. @template {keyof Answers} R @param {R} route @param {Asked} body */
	known(route, body) {
		const answer = this.answers.get(keyOf(route, body));
		if (answer?.error) this.errors[body.name ?? route] = answer.error;
		return /** @type {Answers[R] | undefined} */ (answer?.error ? undefined : answer);
	}

	// The same, and if it has not, the question is put.
	/** @template {keyof Answers} R @param {R} route @param {Asked} body */
	ask(route, body, pause = 0) {
		const key = keyOf(route, body);
		if (!this.answers.has(key)) this.questions.push({ route, body, key, pause });
		return this.known(route, body);
	}

	/** @param {number} index @param {string} [name] */
	aboutPosition(index, name) {
		return { transcript: this.game.transcript(this.game.moves.slice(0, index)), name };
	}

	/** @param {Move[]} moves */
	aboutMoves(moves) {
		const { lines, opening, header } = this.game;
		const whole = moves.at(-1) === lines[0].at(-1);
		return { transcript: this.game.transcript(moves), opening, result: whole ? header.result : "" };
	}

	// The review of these moves as far as it has come. The next few are asked for.
	/** @param {Move[]} moves @returns {Answers["review"]} */
	reviewOf(moves) {
		if (!this.game.reviewing || !this.shown) return { moves: [] };
		let review;
		let length = moves.length + 1;
		while (!review && --length > 0) review = this.known("review", this.aboutMoves(moves.slice(0, length)));
		if (length < moves.length) this.ask("review", this.aboutMoves(moves.slice(0, length + REVIEW_STEP)));
		return review ?? { moves: [] };
	}

	/** Who made each of this colour's moves in the main line. @param {number} colour @param {Ply[]} plies */
	moversOf(colour, plies) {
		const { lines, header } = this.game;
		return lines[0].filter((_, i) => plies[i]?.turn === colour).map(({ by }) => by || header[sideOf(colour)]);
	}

	// Whoever has played this colour, or before anybody has, whoever is to.
	/** @param {number} colour @param {string[]} movers */
	nameOf(colour, movers) {
		const names = [...new Set(movers.filter(Boolean))].join(" / ");
		if (this.game.opened) return this.game.header[sideOf(colour)] || names;
		return names || seatLabel(this.pickers, colour);
	}

	/** @param {number} colour */
	sideName(colour) {
		return this.names[sideOf(colour)] || colourName(colour);
	}

	/** The seats with which a game ended. @param {string[][]} movers Black's, then White's. */
	seatsOf(...movers) {
		const [black, white] = movers.map((labels) => labels.at(-1));
		const [rival, against] = [black, white === YOU ? black : white].map(
			(by) => this.setup.everyone.find(({ label }) => label === by)?.name,
		);
		const you = black === YOU ? (white === YOU ? "both" : "black") : white === YOU ? "white" : "neither";
		return reseated(this.setup, this.pickers, { you, against, rival });
	}
}
