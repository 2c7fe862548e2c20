// Talking to the server: retrying until it answers, and noticing when it is down or restarted.

const SILENCE_MS = 1200; // a working server responds sooner, even during a search
const RETRY_MS = 1000;
const HEARTBEAT_MS = 2000;
const STILL_THINKING = 202;
// A request that is too large, and a crash, are answered without the server's own headers.
const WITHOUT_HEADERS = [413, 500];

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let launch = null; // differs each time that the server is started
let listeners = {};

// Call `onSetup` now and after each restart, and `onSilence` when the server stops or resumes
// answering.
export async function watch(onSetup, onSilence) {
  listeners = { onSetup, onSilence };
  await checkSetup();
  for (;;) {
    await sleep(HEARTBEAT_MS);
    if (!document.hidden) await checkSetup();
  }
}

// The answer to a question. Throws the server's error, or an AbortError.
export async function post(route, question, signal) {
  // The ticket lets a long search be polled in short requests, as all tabs share six connections.
  const ticket = crypto.getRandomValues(new Uint32Array(2)).join("-");
  const headers = { "Content-Type": "application/json", "Flipq-Ticket": ticket };
  for (;;) {
    const response = await fetchWithRetry(route, {
      method: "POST", headers, body: JSON.stringify(question), signal,
    });
    const answer = await (await accepted(response, signal)).json();
    if (response.status !== STILL_THINKING) return answer;
  }
}

// Send a file, and yield each line of JSON in the answer as it comes.
export async function* send(route, file, signal) {
  const headers = { "Content-Type": "application/octet-stream" };
  const response = await fetchWithRetry(route, { method: "POST", headers, body: file, signal });
  const reader = (await accepted(response, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const lines = (unfinished + part.value).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

async function checkSetup() {
  const setup = await (await fetchWithRetry("setup")).json().catch(() => ({}));
  if (!setup.launch || setup.launch === launch) return;
  launch = setup.launch;
  listeners.onSetup(setup);
}

async function accepted(response, signal) {
  if (response.headers.get("Flipq-Launch") !== launch) await checkSetup();
  signal?.throwIfAborted();
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.error ?? `The server said: ${response.statusText}.`);
}

async function fetchWithRetry(route, options = {}) {
  for (;;) {
    const alarm = setTimeout(listeners.onSilence, SILENCE_MS, true);
    const response = await fetch(`/api/${route}`, options).catch(() => null);
    clearTimeout(alarm);
    options.signal?.throwIfAborted();
    // Any other answer comes from a proxy, or from another program that has taken the port.
    const ours =
      response?.headers.has("Flipq-Launch") || WITHOUT_HEADERS.includes(response?.status);
    listeners.onSilence(!ours);
    if (ours) return response;
    await sleep(RETRY_MS);
  }
}
