// Opening and saving games: pastes, files, the clipboard and downloads. The server parses and formats them.
import { addGames, openAddress, refusal } from "./model/opening.js";
import { post, upload } from "./server/requests.js";
import { scene, update } from "./store.js";
import { $, html } from "./view/dom.js";

const FILE_KEY = "flipq.file.1"; // a tab's file of many games is kept for a reload, under this version
const FILES_KEPT = 5;

const box = /** @type {HTMLTextAreaElement} */ ($("paste"));
let waiting = new AbortController(); // the latest upload
let listing = waiting; // the one that fills the list, until another has many games

/** @param {unknown} error */
const refuse = (error) => update(() => refusal(error instanceof Error ? error.message : `${error}`));

/** @param {string} text */
export function openText(text) {
	box.value = text;
	if (!text.trim()) return refuse("The box is empty. Paste a game into it, or open a file.");
	const address = text.trim().match(/^(?:https?:\/\/[^#\s]*)?(#\S+)$/)?.[1];
	const change = address && openAddress(scene, address);
	if (!change) return openFile(new File([text], ""));
	box.blur(); // so that the keys step through the game
	update(() => ({ ...change, reveal: change.notice ? "notice" : "table" }));
}

/** Each upload has an id of its own, which a reload repeats. @param {File} file */
export async function openFile(file, id = `${Date.now()}`, reveal = "chooser") {
	if (waiting !== listing) waiting.abort();
	const own = new AbortController();
	waiting = own;
	const { name } = file;
	const prefix = name && `${name}: `;
	const { maxBytes } = scene.setup;
	if (file.size > maxBytes) return refuse(`${prefix}This is more than the limit of ${maxBytes / 1e6} MB. Split it.`);
	update(() => ({ fileMessage: { text: "Reading…" } }));
	try {
		// Read the file first, so that a folder or a missing file is not reported as a server failure.
		for await (const batch of upload(await file.arrayBuffer(), own.signal)) {
			const newList = batch.total > 1 && own !== listing;
			if (newList) {
				listing.abort();
				listing = own;
				if (reveal) keepFile(file, id).catch(console.warn);
			}
			if (batch.total === 1) box.blur();
			update((now) => ({ reveal: newList ? reveal : "", ...addGames(now, { ...batch, id, name }) }));
		}
	} catch (error) {
		if (!own.signal.aborted) refuse(prefix + /** @type {Error} */ (error).message);
	}
}

/** @param {File} file @param {string} id */
async function keepFile(file, id) {
	sessionStorage[FILE_KEY] = JSON.stringify([id, file.name]);
	const cache = await caches.open(FILE_KEY);
	await cache.put(id, new Response(file));
	for (const old of (await cache.keys()).slice(0, -FILES_KEPT)) cache.delete(old);
}

export async function reopenFile() {
	const [id, name] = JSON.parse(sessionStorage[FILE_KEY] ?? "[]");
	const kept = id && (await caches.match(id));
	if (kept) await openFile(new File([await kept.blob()], name), id, "");
}

/** The buttons that do more than change the state. @type {Record<string, (value: string) => unknown>} */
export const effects = {
	load: () => openText(box.value),
	browse: () => $("file").click(),
	async copy() {
		if (!scene.game.transcript()) return refuse("There are no moves to copy yet.");
		try {
			await navigator.clipboard.writeText(scene.game.transcript());
		} catch {
			// A page from another machine has no `clipboard`, since it is not served over HTTPS.
			getSelection()?.selectAllChildren($("transcript"));
			if (!document.execCommand("copy")) return refuse("The moves are selected: copy them by hand.");
		}
		update(() => ({ copied: true }));
	},
	save(ending) {
		const { game, header } = scene;
		return post("save", { transcript: game.transcript(), opening: game.opening, ...header, ending }).then(
			({ text }) => {
				const href = URL.createObjectURL(new Blob([text]));
				html("a", { href, download: `game${ending}` }).click();
				URL.revokeObjectURL(href);
			},
			refuse,
		);
	},
};
