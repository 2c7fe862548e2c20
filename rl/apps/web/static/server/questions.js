// The questions that the server is working on.
import { post, sleep } from "./requests.js";

/** @type {Map<string, AbortController>} */
const open = new Map();

// Put these questions and abort all others, which stops the server's work on them.
/** @param {Question[]} questions @param {(question: Question, answer: Answer) => void} [onAnswer] */
export function setQuestions(questions, onAnswer) {
	for (const [key, controller] of open) {
		if (!questions.some((question) => question.key === key) && open.delete(key)) controller.abort();
	}
	questions.forEach(async (question) => {
		const { route, body, key, pause } = question;
		if (open.has(key)) return;
		const controller = new AbortController();
		open.set(key, controller);
		const asking = post(route, body, controller.signal).catch((error) => ({ error: error.message }));
		const [answer] = await Promise.all([asking, pause && sleep(pause)]);
		if (controller.signal.aborted) return;
		open.delete(key);
		onAnswer?.(question, answer);
	});
}
