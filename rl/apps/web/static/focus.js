// Keeping the keyboard's place when the element that has the focus goes away.
import { $ } from "./dom.js";

const REMEMBERED = 12;
let recent = []; // the elements that had the focus, the latest first

document.addEventListener("focusin", ({ target }) => {
  recent = [target, ...recent.filter((other) => other !== target)].slice(0, REMEMBERED);
});

const isShown = (element) => element.isConnected && element.getClientRects().length > 0;

// Redraw. If that removes or hides the focused element, the focus goes back to the one before.
export function keepingFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (focused !== document.body && !isShown(focused)) {
    (recent.find(isShown) ?? $("new")).focus({ preventScroll: true });
  }
}
