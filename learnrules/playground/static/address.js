// The page's whole state is in its address, so a link replays a run.

const DEFAULTS = {
  view: "learn",
  rule: "perceptron",
  data: "and",
  rules: "perceptron|hebb|backprop|knn",
  memory: "hebb",
  temperature: "0",
  at: "0",
};

let entries;
let timer;

export function read() {
  clearTimeout(timer);
  entries = new URLSearchParams(location.hash.slice(1));
}

export const has = (name) => entries.has(name);
export const get = (name) => entries.get(name) ?? DEFAULTS[name] ?? "";
export const link = () => new URL(`#${entries}`.replaceAll("%3B", ";"), location.href).href;

/** A value of null takes its entry out. */
export function set(changes) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === DEFAULTS[name]) entries.delete(name);
    else entries.set(name, value);
  }
  clearTimeout(timer); // browsers limit how often the address may change
  timer = setTimeout(() => history.replaceState(null, "", link()), 100);
}

/** The entries such as "rule.rate", as { rate }. */
export function group(prefix) {
  const mine = [...entries].filter(([name]) => name.startsWith(`${prefix}.`));
  return Object.fromEntries(mine.map(([name, value]) => [name.slice(prefix.length + 1), value]));
}

export function clear(prefix) {
  for (const name of Object.keys(group(prefix))) set({ [`${prefix}.${name}`]: null });
}
