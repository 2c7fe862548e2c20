// Games keep what happened, and the earlier games lose none of it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { outcome } from "../../../../rl/apps/web/static/model/commentary.js";
import { Server } from "./server.js";
import { fileGame, PERFECT, Tab } from "./tab.js";

const rows = ({ scene }) => scene.shelf.map(({ time, players, result }) => ({ time, players, result }));

test("a finished game reopens as it was played, whatever the pickers say", () => {
	const tab = new Tab("#&against=level:1").play("b1").finish();
	const [moves, ending] = [tab.moves, outcome(tab.scene)];
	const pass = tab.scene.plies.findIndex(({ passed, turn }) => passed && turn === 1);
	assert.ok(pass > 0, "the computer passes in this game");

	tab.press("side", "white").press("opponent", "level:5").press("new");
	assert.equal(tab.scene.players, "Level 5 – You");
	tab.openEarlier(0);
	assert.deepEqual([tab.moves, tab.scene.players, outcome(tab.scene)], [moves, "You – Level 1", ending]);
	assert.match(tab.press("seek", pass).words, /White has no move and passes/);

	tab.press("last").press("take-back");
	assert.match(tab.words, /Black to move: your turn/);
	assert.equal(tab.finish().scene.players, "You – Level 1");
});

test("the pickers neither play in a finished game's variations nor are changed by them", () => {
	const tab = new Tab("#&against=level:1").play("b1").press("take-back").finish();
	tab.press("side", "white").press("opponent", "level:5").press("new").openEarlier(0);
	assert.match(tab.press("variation", 1).words, /Variation. Black to move: your turn/);
	const movers = tab.play("a2").scene.game.moves.map(({ by }) => by);
	assert.deepEqual(movers, ["You", "Level 1", "You", "Level 1"]);
	assert.equal(tab.press("new").scene.players, "Level 5 – You");
});

test("looking at a variation or an earlier game plays no move", () => {
	const tab = new Tab();
	tab.server.holding = ["move"];
	tab.play("b1").press("take-back").play("d3").press("new");
	tab.server.holding = [];
	assert.equal(tab.openEarlier(0).moves, "d3");
	assert.equal(tab.press("play-on").press("variation", 1).moves, "b1");
});

test("a player whose moves were all taken back is not named", () => {
	const tab = new Tab("#&against=level:1", new Server(8)).play("d3");
	tab.press("opponent", "level:7").play("b3").play(tab.scene.ply.legal[0]);
	assert.equal(tab.scene.header.white, "Level 1 / Level 7");
	tab.press("take-back").press("take-back").press("opponent", "level:1");
	for (const { scene } of [tab, tab.reopened()]) {
		assert.deepEqual([scene.header.white, scene.shelf[0].players], ["Level 1", "You – Level 1"]);
	}
});

test("paging through a file lists none of its games, until one is played on", () => {
	const tab = new Tab().finish();
	const before = rows(tab);
	tab.openFile(Array.from({ length: 150 }, (_, i) => fileGame(PERFECT, { black: `Player ${i}` })));
	for (let i = 0; i < 150; i++) tab.press("next-game");
	assert.deepEqual([tab.scene.chosen, rows(tab)], [150, before]);
	tab.press("seek", 1).play("c1");
	assert.deepEqual(rows(tab).slice(1), before);
});

test("opening an earlier game changes neither its date nor its place, and its row has the result", () => {
	const tab = new Tab().finish().press("new").play("b1").finish().press("new").play("a2").press("new");
	const before = rows(tab);
	assert.deepEqual(
		before.map(({ result }) => Boolean(result)),
		[false, true, true],
	);
	for (const row of [2, 0, 1, 1]) {
		tab.openEarlier(row).press("back").press("review");
		assert.deepEqual([tab.scene.game.id, rows(tab)], [before[row].time, before]);
	}
});

test("a live game that is taken back to the start can be had again, also after a reload", () => {
	let tab = new Tab("", new Server(8)).play("d3 b3");
	const moves = tab.moves;
	for (let i = 0; i < 30; i++) tab.press("take-back");
	assert.equal(tab.moves, "");
	tab = tab.reopened().press("variation", 1).press("promote");
	assert.deepEqual([tab.moves, tab.scene.players], [moves, "You – naive"]);
});

test("taking back in a finished game leaves that game among the earlier ones", () => {
	const tab = new Tab().finish();
	const [moves, [row]] = [tab.moves, rows(tab)];
	for (let i = 0; i < 30; i++) tab.press("take-back");
	tab.play("b1").finish();
	assert.deepEqual([rows(tab).length, rows(tab)[1]], [2, row]);
	assert.equal(tab.openEarlier(1).moves, moves);
});

test("an address from before the game went on opens the whole game", () => {
	const tab = new Tab("", new Server(8)).play("d3");
	const left = tab.address;
	tab.press("new").press("undo");
	for (let i = 0; i < 4; i++) tab.play(tab.scene.ply.legal[0]);
	const moves = tab.moves;
	assert.equal(moves.split(" ").length, 10);
	assert.deepEqual([tab.visit(left).moves, rows(tab).length], [moves, 1]);
});

test("an address that has both more and less than its game's entry offers that entry", () => {
	const tab = new Tab("", new Server(8)).play("c4").press("take-back").play("d3");
	const left = tab.address;
	const moves = tab.press("variation", 1).press("drop").press("last").play("b3").moves;
	assert.match(tab.visit(left).scene.notice.text, /later version/);
	assert.equal(tab.press("undo").moves, moves);
});

test("an older address does not undo Make it the game", () => {
	const tab = new Tab().play("b1").press("take-back").play("d3");
	const left = tab.address;
	assert.equal(tab.press("variation", 1).press("promote").visit(left).scene.game.mainLine, "b1 a1");
});

test("Delete removes a variation from the entry, but not another tab's moves", () => {
	for (const playedOn of [false, true]) {
		const tab = new Tab("", new Server(8)).play("c4").press("take-back").play("d3");
		const other = playedOn ? tab.reopened().play("b3") : tab;
		const moves = other.moves;
		tab.change({ shelf: other.scene.shelf }).press("variation", 1).press("drop");
		const { game } = tab.openEarlier(0).scene;
		assert.deepEqual([rows(tab).length, game.mainLine, game.lines.length], [1, moves, playedOn ? 2 : 1]);
	}
});

test("the same ending again, and a second look at a file's game, add no row", () => {
	const tab = new Tab().finish();
	const before = rows(tab);
	assert.deepEqual(rows(tab.press("take-back").finish().press("take-back").finish()), before);
	tab.openFile([fileGame(PERFECT), fileGame("b1")]);
	for (const move of ["c1", "a3"]) tab.press("choose", 1).press("seek", 1).play(move).press("next-game");
	assert.deepEqual([rows(tab).length, tab.press("previous-game").scene.game.lines.length], [2, 3]);
});

test("two tabs that play on differently both keep their game", () => {
	const first = new Tab("", new Server(8)).play("d3");
	const second = first.reopened().play("b3");
	first.change({ shelf: second.scene.shelf }).play("c4");
	const kept = [0, 1].map((row) => first.openEarlier(row).moves.slice(0, 8));
	assert.deepEqual(kept, ["d3 c3 c4", "d3 c3 b3"]);
});

test("choosing the colour that is already chosen does not stop the computer", () => {
	const tab = new Tab();
	tab.server.holding = ["move"];
	tab.play("b1").press("side", "black");
	assert.match(tab.words, /naive is thinking/);
	assert.match(tab.press("square", "a1").words, /It is naive's turn/);
	tab.server.holding = [];
	assert.equal(tab.change().moves, "b1 a1");
});

test("Stop also works between the computer's move and the position that follows it", () => {
	const server = new Server();
	server.holding = ["move"];
	const tab = new Tab("#&you=neither", server);
	server.holding = ["positions"];
	tab.change().press("play-on");
	server.holding = [];
	assert.deepEqual([tab.change().moves, tab.scene.canPlayOn], ["b1", true]);
});

test("the plain address offers an unfinished game, and no finished one", () => {
	const tab = new Tab().play("d3").visit("#&you=white&against=level:5").play("a1");
	const later = tab.reopened().openEarlier(1).reopened(""); // a look at the older game does not count
	assert.deepEqual([later.moves, later.scene.notice.button], ["", "Resume"]);
	assert.deepEqual([later.press("undo").moves, later.scene.players], [tab.moves, "Level 5 – You"]);
	assert.equal(later.finish().reopened("").scene.notice, null);
});

test("the games that an earlier release stored open whole, and keep their dates", () => {
	const stored = [
		{ address: "#b1a1a2c1&board=othello4&you=white&against=level:5&try=b1c1&held=1&black=Level+5&white=You", time: 9 },
		{ address: "#b1a1&board=othello4&you=black&against=naive&at=1&paused=1&opened=1&black=Ann&result=1-0", time: 7 },
	];
	const tab = new Tab("", new Server(), stored).openEarlier(0);
	assert.deepEqual([tab.moves, tab.scene.players], ["b1 a1 a2 c1", "Level 5 – You"]);
	assert.equal(tab.press("variation", 1).moves, "b1 c1");
	const { game, header } = tab.openEarlier(1).scene;
	assert.deepEqual([tab.moves, game.cursor, header.black, header.result], ["b1 a1", 1, "Ann", "1-0"]);
	assert.deepEqual(
		rows(tab).map(({ time }) => time),
		[9, 7],
	);
});

test("whatever is pressed, a reload shows the same game, and only Delete loses a move", () => {
	const buttons = ["take-back", "back", "forward", "first", "last", "play-on", "to-game", "promote", "new", "review"];
	for (let seed = 1; seed <= 40; seed++) {
		let state = seed;
		const oneOf = (items) => {
			state = (state * 48271) % 2147483647;
			return items[state % items.length];
		};
		const [tab, played] = [new Tab(), new Set()];
		const steps = [
			...Array(3).fill(() => tab.scene.ply.turn && tab.play(oneOf(tab.scene.ply.legal))),
			...Array(2).fill(() => tab.press(oneOf(buttons))),
			() => tab.press("side", oneOf(["black", "white", "both"])),
			() => tab.press("opponent", oneOf(["naive", "level:1"])),
			() => tab.scene.shelf.length && tab.openEarlier(oneOf([...tab.scene.shelf.keys()])),
		];
		for (let i = 0; i < 60; i++) {
			oneOf(steps)();
			if (tab.scene.game.begun) played.add(tab.moves);
			const again = tab.reopened();
			assert.deepEqual([again.scene.game, again.words], [tab.scene.game, tab.words], `seed ${seed}, step ${i}`);
		}
		const kept = tab.scene.shelf.flatMap((_, row) => {
			const { game } = tab.reopened("").openEarlier(row).scene;
			return game.lines.map((line) => game.transcript(line));
		});
		const lost = [...played].filter((moves) => !kept.some((line) => line.startsWith(moves)));
		assert.deepEqual(lost, [], `seed ${seed}`);
	}
});
