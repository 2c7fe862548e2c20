// Small pieces that the board and the panels share. Text is only ever set as text, never as HTML.

export function element(tag, text = "", className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function bestValue(values) {
  return Math.max(...Object.values(values));
}

export function formatValue(player, value) {
  return (value < 0 ? "−" : "+") + Math.abs(value).toFixed(player.learned ? 2 : 0);
}
