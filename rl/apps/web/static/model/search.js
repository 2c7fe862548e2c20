// Searching a file's games.

/** @param {FileGame} game */
export const titleOf = ({ number, black, white, error }) =>
	error ?? `${number}. ${black || white ? `${black || "?"} – ${white || "?"}` : ""}`;

/** @param {FileGame} game */
export const detailOf = ({ black, white, event, date, moves = [] }) =>
	(black || white ? [event, date] : moves.slice(0, 8)).join(" ");

/** Text with no case or accents. Numbers get brackets, so that 3 is not found in 13. */
const plain = (text = "") =>
	text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/\s+/g, " ").replace(/\d+/g, "[$&]").trim();

/** The games with this phrase, or else with its words. @param {FileGame[]} games @param {string} filter */
export function matching(games, filter) {
	const phrase = plain(filter);
	if (!phrase) return games;
	const texts = games.map((game) => plain(`${titleOf(game)} ${detailOf(game)} ${game.result ?? ""}`));
	const words = texts.some((text) => text.includes(phrase)) ? [phrase] : phrase.split(" ");
	return games.filter((_, i) => words.every((word) => texts[i].includes(word)));
}

/** The next or the previous of the matching games that can be shown. @param {Scene} scene @param {number} direction */
export const neighbour = ({ found, chosen }, direction) =>
	found.filter(({ number, error }) => !error && direction * (number - chosen) > 0).at(direction > 0 ? 0 : -1);
