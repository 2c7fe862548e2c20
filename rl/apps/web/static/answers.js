// A cache of the server's answers, and the requests that are still open.
// An answer is stored under its question, so a late answer is never mistaken for another one.
import { post, sleep } from "./server.js";

const known = new Map(); // a question's key -> its answer, or {error}
const open = new Map(); // a question's key -> its AbortController
const plies = new Map(); // a transcript -> the position that it leads to

const keyOf = ({ route, body }) => route + JSON.stringify(body);

export const answerTo = (question) => known.get(keyOf(question));

export const plyAfter = (transcript) => plies.get(transcript);

export const remember = (question, answer) => known.set(keyOf(question), answer);

export function rememberPlies(start, line) {
  line.plies.forEach((ply, index) => {
    const transcript = [start, ...line.moves.slice(0, index)].join(" ").trim();
    plies.set(transcript, { ...ply, ...(!ply.turn && { result: line.scored, margin: line.margin }) });
  });
}

// Send these questions and abort all others, which stops the server's work on them.
export function setRequests(questions, onAnswer) {
  const wanted = new Map(questions.map((question) => [keyOf(question), question]));
  for (const [key, controller] of open) {
    if (wanted.has(key)) continue;
    controller.abort();
    open.delete(key);
  }
  for (const [key, question] of wanted) if (!open.has(key)) ask(key, question, onAnswer);
}

export function forgetErrors() {
  for (const [key, answer] of known) if (answer.error) known.delete(key);
}

export function forgetAll() {
  setRequests([]);
  known.clear();
  plies.clear();
}

async function ask(key, question, onAnswer) {
  const controller = new AbortController();
  open.set(key, controller);
  const asking = post(question.route, question.body, controller.signal);
  const [answer] = await Promise.all([
    asking.catch((error) => ({ error: error.message })),
    question.pause && sleep(question.pause),
  ]);
  if (controller.signal.aborted) return;
  open.delete(key);
  onAnswer(question, answer);
}
