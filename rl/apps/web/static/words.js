// Names and numbers as the page writes them.
import { BLACK } from "./game.js";

export const colourName = (colour) => (colour === BLACK ? "Black" : "White");

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const unitOf = (setup) => (setup.game === "othello" ? "discs" : "points");

// A number that is already text, with its unit: "1 disc", "−2.5 discs".
export const withUnit = (setup, text) => `${text} ${unitOf(setup).slice(0, /^[+−]?1$/.test(text) ? -1 : undefined)}`;

export function signed(value, digits = 0) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) ? (value < 0 ? "−" : "+") + size : size;
}

// A proved margin is whole, and an estimate has a decimal, so that the two can be told apart.
export const margin = (value, exact) => signed(value, exact ? 0 : 1);

export function playerName(setup, name) {
  if (setup.levels.some((level) => level.name === name)) return name.replace("level:", "Level ");
  const other = setup.players.find((player) => player.name !== name)?.name ?? "";
  const short = shortened(name, other);
  return short === shortened(other, name) ? name : short;
}

// A run is named by its path. Keep the last part of it that differs from the other player's.
function shortened(name, other) {
  if (/^(gtp|nboard):/.test(name)) return name.replace(/[^ :]*[\\/]/g, "");
  const search = /^search:[^:]*:/;
  const parts = (whole) => whole.replace(search, "").replace(/\.safetensors$/, "").split(/[\\/]/).filter(Boolean);
  const [own, others] = [name, other].map(parts);
  const distinct = own.findLast((part, index) => part !== others.at(index - own.length));
  return (name.match(search)?.[0] ?? "") + (distinct ?? own.at(-1) ?? "");
}
