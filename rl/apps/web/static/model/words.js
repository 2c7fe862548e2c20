// Colours, names and numbers as the page writes them.
export const BLACK = 1;
export const WHITE = -1;
export const YOU = "You";

/** @param {number} colour */
export const sideOf = (colour) => (colour === BLACK ? "black" : "white");

/** @param {number} colour */
export const colourName = (colour) => (colour === BLACK ? "Black" : "White");

/** "1 disc", "−2.5 discs". @param {number | string} amount @param {string} noun */
export const count = (amount, noun) =>
	`${amount.toLocaleString("en")} ${noun}${/^[+−]?1$/.test(`${amount}`) ? "" : "s"}`;

/** @param {number} value */
export function signed(value, digits = 0) {
	const size = Math.abs(value).toFixed(digits);
	return Number(size) ? (value < 0 ? "−" : "+") + size : size;
}

/** A proved margin is whole, and an estimate has a decimal. @param {number} value @param {boolean} exact */
export const margin = (value, exact) => signed(value, exact ? 0 : 1);

/** @param {MoveReview} moveReview */
export const lost = ({ discs_lost, exact }) => margin(-discs_lost, exact);
