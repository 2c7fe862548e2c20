// Try again, the mistakes, the players' opinions, and finding a game in a file.
import assert from "node:assert/strict";
import { test } from "node:test";
import { verdict } from "../../../../rl/apps/web/static/model/commentary.js";
import { Server } from "./server.js";
import { fileGame, PERFECT, Tab } from "./tab.js";

/** At White's c1, which loses 18 discs. The best move is a1. */
function retrying() {
	const tab = new Tab();
	tab.server.losses = { "2. c1": 18, "2. a3": 6 };
	tab.openFile([fileGame("b1 c1 d2 a1"), fileGame("b1 c1 d1")]).press("choose", 1);
	return tab.press("heat").press("try-again");
}

const withoutItsReview = {
	"a restart": (tab) => tab.restart(),
	"a reload": (tab) => tab.reopened().press("heat"),
	Next: (tab) => tab.press("next-game").press("seek", 1),
};
for (const [cause, step] of Object.entries(withoutItsReview)) {
	test(`Try again shows no best move while the review is missing after ${cause}`, () => {
		const before = retrying();
		before.server.holding = ["review"];
		const tab = step(before);
		for (const words of [/Looking for the mistakes/, /c1 was played, and loses 18 discs/]) {
			const { game, concealing, advice, opinions } = tab.scene;
			assert.deepEqual([game.cursor, concealing, advice, opinions], [1, true, undefined, []]);
			assert.match(tab.words, words);
			assert.doesNotMatch(tab.words + verdict(tab.scene), /a1/);
			tab.server.holding = [];
			tab.change();
		}
	});
}

test("Try again gives credit for a move that saves some of the discs", () => {
	const tab = retrying();
	assert.match(tab.press("square", "c1").words, /Your c1 loses 18 discs/);
	assert.match(tab.press("square", "a3").words, /a3 saves 12 of the 18 discs/);
	assert.equal(tab.scene.concealing, true);
	assert.match(tab.press("square", "a1").words, /Yes: a1 loses nothing/);
	assert.deepEqual([tab.scene.concealing, tab.moves], [false, "b1 c1 d2 a1"]);
});

test("Try again also asks about a mistake that comes before a variation", () => {
	const tab = retrying().press("seek", 2).play("d1").press("seek", 1);
	assert.deepEqual([tab.scene.game.line, tab.scene.concealing], [1, true]);
});

test("after a look at the better line, the computer still answers in the live game", () => {
	const tab = new Tab("", new Server(8));
	tab.server.losses = { "1. d3": 6 };
	tab.play("d3").press("review").press("next-mistake").press("try");
	assert.equal(tab.moves, "c4");
	assert.equal(tab.press("to-game").press("last").play("b3").moves, "d3 c3 b3 b2");
});

test("the mistakes of one side can be gone through, in both directions", () => {
	const tab = new Tab();
	tab.server.losses = { "2. a1": 4, "3. a2": 5, "4. c1": 12, "5. d4": 4, "6. a3": 3 };
	tab.openFile([fileGame(PERFECT)]);
	const stops = (button) => [1, 2, 3].map(() => tab.press(button).scene.game.cursor + 1);
	assert.deepEqual(stops("next-mistake"), [2, 3, 4]);
	tab.press("mistakesOf", "black");
	assert.deepEqual(stops("next-mistake"), [5, 3, 5]);
	tab.press("mistakesOf", "white");
	assert.deepEqual(stops("previous-mistake"), [4, 2, 4]);
	tab.press("mistakesOf", "white");
	assert.deepEqual(stops("previous-mistake"), [3, 2, 5]);
});

test("the review of a game that stops early is told the recorded result", () => {
	const tab = new Tab();
	tab.server.holding = ["review"];
	tab.openFile([fileGame("b1 c1", { result: "0-1" })]);
	assert.equal(tab.scene.questions[0].body.result, "0-1");
	tab.server.holding = [];
	assert.equal(verdict(tab.change().scene), "No recorded move turned the result.");
});

test("a table has no opinion of a move that it never tried, though its 0 is the highest value", () => {
	const tab = new Tab("", new Server(4, ["table"]));
	tab.server.untried = ["b1", "a2", "c4"];
	assert.deepEqual([...tab.press("heat").scene.opinions[0].moves], [["d3", { text: "−2.0", cost: 0 }]]);
});

test("a question that fails is not asked again by itself", () => {
	const server = new Server(4, ["table"]);
	server.setup.players[0].hasDiscs = true;
	server.failing = ["advice"];
	const { scene } = new Tab("#b1a1", server).press("heat");
	assert.deepEqual([scene.questions, scene.errors], [[], { table: "It failed." }]);
});

test("a search ignores case and accents, and reads the event and the date", () => {
	const tab = new Tab().openFile([
		fileGame("b1", { black: "Lévy Marc", date: "1994.03.01" }),
		fileGame("b1", { white: "Tastet", date: "1995.05.01", result: "33-31" }),
		fileGame("b1", { white: "LEVY", event: "Paris 1995" }),
	]);
	const expected = { levy: [1, 3], "marc levy": [1], 1995: [2, 3], paris: [3], "33-31": [2], 199: [] };
	for (const [text, numbers] of Object.entries(expected)) {
		const found = tab.press("filter", text).scene.found.map(({ number }) => number);
		assert.deepEqual(found, numbers, text);
	}
});

test("a second list of as many games takes the place of the first", () => {
	const tab = new Tab().openFile([fileGame("b1"), fileGame("a2")], "first").press("choose", 1);
	tab.openFile([fileGame("d3"), fileGame("c4")], "second");
	assert.deepEqual([tab.scene.chosen, tab.press("next-game").moves], [0, "d3"]);
});
