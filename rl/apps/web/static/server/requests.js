// Talking to the server: retrying until it answers, and noticing when it is down or restarted.

const SILENCE_MS = 1200; // a working server responds sooner, even during a search
const RETRY_MS = 1000;
const HEARTBEAT_MS = 2000;
const STILL_THINKING = 202;
const WITHOUT_HEADERS = [413, 500]; // a request that is too large, and a crash

/** @param {number} ms */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let launch = ""; // differs each time that the server is started
/** @type {{onSetup(setup: Setup): void, onSilence(silent: boolean): void}} */
let listeners;

// Call `onSetup` now and after each restart, and `onSilence` with whether the server is silent.
/** @param {typeof listeners} given */
export async function watch(given) {
	listeners = given;
	for (;;) {
		if (!launch || !document.hidden) await checkSetup();
		await sleep(HEARTBEAT_MS);
	}
}

// The answer. Throws the server's error, or an AbortError.
/** @param {string} route @param {object} body @param {AbortSignal} [signal] */
export async function post(route, body, signal) {
	// The ticket lets a long search be polled in short requests, as all tabs share six connections.
	const headers = { "Content-Type": "application/json", "Flipq-Ticket": `${Math.random()}` };
	for (;;) {
		const response = await accepted(route, { headers, body: JSON.stringify(body), signal });
		const answer = await response.json();
		if (response.status !== STILL_THINKING) return answer;
	}
}

// Send a file, and yield each line of JSON in the answer as it comes.
/** @param {ArrayBuffer} body @param {AbortSignal} signal */
export async function* upload(body, signal) {
	const response = await accepted("games", { headers: { "Content-Type": "application/octet-stream" }, body, signal });
	const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
	let unfinished = "";
	for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
		const lines = (unfinished + part.value).split("\n");
		unfinished = lines.pop() ?? "";
		yield* lines.map((line) => JSON.parse(line));
	}
}

async function checkSetup() {
	const setup = await (await fetchWithRetry("setup")).json().catch(() => ({}));
	if (!setup.launch || setup.launch === launch) return;
	launch = setup.launch;
	listeners.onSetup(setup);
}

/** @param {string} route @param {RequestInit} options */
async function accepted(route, options) {
	const response = await fetchWithRetry(route, { method: "POST", ...options });
	if (response.headers.get("Flipq-Launch") !== launch) await checkSetup();
	options.signal?.throwIfAborted();
	if (response.ok) return response;
	const refusal = await response.json().catch(() => ({}));
	throw new Error(refusal.error ?? `The server said: ${response.statusText}.`);
}

/** @param {string} route @param {RequestInit} options */
async function fetchWithRetry(route, options = {}) {
	for (;;) {
		const alarm = setTimeout(listeners.onSilence, SILENCE_MS, true);
		const response = await fetch(`/api/${route}`, options).catch(() => null);
		clearTimeout(alarm);
		options.signal?.throwIfAborted();
		// Any other answer comes from a proxy, or from another program that has taken the port.
		const ours = response && (response.headers.has("Flipq-Launch") || WITHOUT_HEADERS.includes(response.status));
		listeners.onSilence(!ours);
		if (ours) return response;
		await sleep(RETRY_MS);
	}
}
