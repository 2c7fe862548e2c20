// All that a tab knows. Everything on the page is worked out from this.
import { Game } from "./game.js";
import { firstSeats } from "./seats.js";

export const LISTED_AT_ONCE = 200; // games

export class State {
	game = new Game();
	lastGood = new Game(); // the latest game that the server could replay
	/** @type {Entry[]} */ shelf = [];
	/** @type {Map<string, Answer>} The server's answers, each under its question's key. */
	answers = new Map();
	silent = false; // the server does not answer
	values = false; // whether the players' values are shown
	byReviewer = false; // whether the reviewer's are shown before them
	hint = false;
	mistakesOf = ""; // the side whose mistakes you go through, if not both
	guess = ""; // the move that you have tried at a mistake
	copied = false;
	note = ""; // about the last click
	/** @type {{text: string, button?: string, address?: string} | null} The button opens the address. */
	notice = null;
	/** @type {{text: string, bad?: boolean} | null} */ fileMessage = null;
	/** @type {GameFile | null} */ file = null;
	filter = "";
	/** @type {FileGame[]} */ found = []; // the file's games that match the filter
	listed = LISTED_AT_ONCE; // how many of those are shown

	/** @param {Setup} setup */
	constructor(setup) {
		this.setup = setup;
		this.pickers = firstSeats(setup); // the seats for the next game, or the rest of a live one
	}
}
