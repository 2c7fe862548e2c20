// The page's model with no browser: each step is an action, after which the server answers what it can.
import assert from "node:assert/strict";
import { actions, addressOf, advance, answered, restarted } from "../../../../rl/apps/web/static/model/actions.js";
import { comment, headline } from "../../../../rl/apps/web/static/model/commentary.js";
import { addGames, openAddress } from "../../../../rl/apps/web/static/model/opening.js";
import { Scene } from "../../../../rl/apps/web/static/model/scene.js";
import { withLabels } from "../../../../rl/apps/web/static/model/seats.js";
import { State } from "../../../../rl/apps/web/static/model/state.js";
import { Server } from "./server.js";

export const PERFECT = "b1 a1 a2 c1 d4 a3 d1 b4 a4 c4"; // a whole game on 4x4

/** A game as the server describes one of a file. */
export function fileGame(moves, details = {}) {
	const header = { black: "Ann", white: "Bob", result: "", event: "", date: "" };
	return { start: "", moves: moves.split(" "), opening: 0, notes: [], ...header, ...details };
}

export class Tab {
	constructor(address = "", server = new Server(), shelf = []) {
		this.server = server;
		this.scene = new Scene({ ...new State(withLabels(server.setup)), shelf: JSON.parse(JSON.stringify(shelf)) });
		this.visit(address);
	}

	get address() {
		return addressOf(this.scene);
	}

	get moves() {
		return this.scene.game.transcript();
	}

	get words() {
		return `${headline(this.scene)} ${comment(this.scene)}`;
	}

	/** A new tab of the same browser. By default it is a reload. */
	reopened(address = this.address) {
		return new Tab(address, this.server, this.scene.shelf);
	}

	visit(address) {
		return this.change(openAddress(this.scene, address));
	}

	restart(server = this.server) {
		this.server = server;
		return this.change(restarted(this.scene, withLabels(server.setup)));
	}

	press(name, value = "") {
		return this.change(actions[name](this.scene, `${value}`));
	}

	play(moves) {
		for (const square of moves.split(" ")) assert.equal(this.press("square", square).scene.note, "");
		return this;
	}

	/** Play the last legal move at each turn. */
	finish() {
		while (this.scene.ply.turn) this.play(this.scene.ply.legal.at(-1));
		return this;
	}

	openFile(games, id = "file") {
		const numbered = games.map((game, i) => ({ ...game, number: i + 1 }));
		return this.change(addGames(this.scene, { id, name: "", total: games.length, games: numbered }));
	}

	openEarlier(row) {
		const { address, time } = this.scene.shelf[row];
		return this.press("earlier", `${address}&id=${time}`);
	}

	change(change) {
		this.scene = advance(this.scene, change ?? {});
		const question = this.scene.questions.find(({ route }) => !this.server.holding.includes(route));
		return question ? this.change(answered(this.scene, question, this.server.answer(question))) : this;
	}
}
