// Where the page starts: the browser's events become actions.
import { actions } from "./actions.js";
import { catchUpAfterReload } from "./address.js";
import { $ } from "./dom.js";
import { gameText, openFile, openText } from "./files.js";
import { cursorAt } from "./graph.js";
import { watch } from "./server.js";
import { moveFocus } from "./squares.js";
import { followAddress, followServer, keepGame, scene, state, update } from "./state.js";

// A key presses a button, and so does nothing while that button cannot be pressed.
const BUTTONS = {
  Home: "first", ArrowLeft: "back", ",": "back", ArrowRight: "forward", ".": "forward", End: "last",
  u: "take-back", h: "hint", p: "play-on", Escape: "to-game", v: "heat", r: "review",
  n: "next-mistake", b: "previous-mistake", t: "try", a: "try-again",
};

const typing = (event) => Boolean(event.target.closest?.("textarea, select, [type=search]"));

// Nothing can be done before the server has said what game it plays.
function on(target, type, handle) {
  target.addEventListener(type, (event) => state.setup && handle(event));
}

function openAddress() {
  const text = location.hash.slice(1);
  if (followAddress()) return;
  $("paste").value = new URLSearchParams(`text=${text}`).get("text");
  openText($("paste").value);
}

on(document, "click", ({ target, detail }) => {
  const pressed = target.closest("button[data-action]:not([aria-disabled=true])");
  if (pressed?.dataset.action === "square" && detail > 1) return; // a double click is one move
  if (pressed) actions[pressed.dataset.action](pressed.dataset.value);
});
on(document, "input", ({ target }) => actions[target.dataset.action]?.(target.value));
on(document, "keydown", (event) => {
  // In a picker, a letter would choose the option that begins with it, so letters stay shortcuts.
  const isShortcut = !typing(event) || (event.target.matches("select") && /^[a-z]$/i.test(event.key));
  if (event.ctrlKey || event.metaKey || event.altKey || !isShortcut) return;
  const id = BUTTONS[event.key] ?? BUTTONS[event.key.toLowerCase()];
  if (moveFocus(event, state.setup)) event.preventDefault();
  else if (id) {
    event.preventDefault();
    $(id).click();
  }
});
// After a move by mouse the arrow keys should step through the game, so a square takes no focus.
on($("board"), "mousedown", (event) => {
  event.preventDefault();
  document.activeElement.blur();
});
on($("paste"), "keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && actions.load());

on($("chart"), "click", (event) => actions.scrub(cursorAt(scene, event, true)));
on($("chart"), "pointermove", (event) => event.buttons && actions.scrub(cursorAt(scene, event, false)));

on($("file"), "change", ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = ""; // or the same file could not be opened twice
});
on(document, "dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
on(document, "drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  openFile(event.dataTransfer.files[0]);
});
on(document, "paste", (event) => {
  if (typing(event)) return;
  event.preventDefault();
  const [file] = event.clipboardData.files;
  if (file) return openFile(file);
  $("paste").value = event.clipboardData.getData("text");
  actions.load();
});
on(document, "copy", (event) => {
  if (typing(event) || !getSelection().isCollapsed || !gameText()) return;
  event.preventDefault();
  event.clipboardData.setData("text/plain", gameText());
  update({ copied: true });
});

on(window, "hashchange", openAddress);
on(window, "pagehide", keepGame);
on(document, "visibilitychange", () => {
  keepGame();
  update();
});

catchUpAfterReload();
watch(
  (setup) => {
    const first = !state.setup;
    followServer(setup);
    if (first) openAddress();
  },
  (silent) => silent === state.silent || update({ silent }),
);
