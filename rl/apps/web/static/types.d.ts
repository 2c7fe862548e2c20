// The types that the modules share. Only the type checker reads this file.
type Game = import("./model/game.js").Game;
type Scene = import("./model/scene.js").Scene;
type Opinion = Scene["opinions"][number];
/** New values for the state. `push` adds a step for the browser's Back, and `reveal` names an element to scroll to. */
type Change = Partial<import("./model/state.js").State> & { push?: boolean; reveal?: string };

/** `by` is the label of whoever played it, or "" if only the game's header tells. */
type Move = { square: string; by: string };
/** `you` is black, white, both or neither. With neither, the rival plays Black. */
type Seats = { you: string; opponent: Player; rival: Player };
/** An earlier game. The time at which it began is its id. `live` marks the unfinished one that was played last. */
type Entry = { time: number; address: string; players?: string; result?: string; live?: boolean };
type GameFile = { id: string; name: string; total: number; games: FileGame[] };

// What the server says: see "Routes" in docs/review.md. `withLabels` adds to the setup.
type Player = Record<"name" | "title" | "label", string> &
	Partial<Record<"hasValues" | "hasDiscs" | "learned" | "usesSearch", boolean>>;
type Setup = Record<"game" | "launch" | "board" | "unit", string> &
	Record<"size" | "columns" | "rows" | "maxMargin" | "maxBytes", number> &
	Record<"players" | "levels" | "everyone", Player[]> & { canReview: boolean };
type Ply = { cells: number[]; turn: number; passed: boolean; legal: string[] };
type Values = Record<string, number>;
type MoveReview = Record<"colour" | "move" | "best", string> &
	Record<"ply" | "discs" | "best_discs" | "discs_lost", number> & { exact: boolean; given: boolean; line: string[] };
type Header = Record<"black" | "white" | "result" | "event" | "date", string>;
type FileGame = Header & {
	number: number;
	error?: string;
	start: string;
	moves: string[];
	opening: number;
	notes: string[];
};
type Answers = {
	positions: { plies: Ply[]; result: string | null; scored: string | null; margin: number };
	move: { move: string };
	advice: { values: Values | null; discs: Values | null; exact: boolean; line: string[]; untried?: string[] };
	review: { moves: MoveReview[]; turning_ply?: number; discs_lost?: Values };
};
type Asked = { transcript: string; name?: string; opening?: number; result?: string };
type Question = { route: keyof Answers; body: Asked; key: string; pause?: number };
type Answer = Partial<Answers["move"]> & { error?: string };
