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

const GAP = 150; // milliseconds: browsers limit how often the address may change
const PLACE = ["view", "at"]; // entries that say where the user looks, and are no work to undo
const OF_EXERCISES = /^(origin|drawn|typed)\b/;

let entries;
let written; // the address as this page last saw it
let timer = null;
let past = []; // the entries before each of the user's last actions
let newAction = true;

export function read() {
  written = location.hash;
  entries = new URLSearchParams(location.hash.slice(1));
}

export const has = (name) => entries.has(name);
export const get = (name) => entries.get(name) ?? DEFAULTS[name] ?? "";
const linkTo = (some) => new URL(`#${some}`.replaceAll("%3B", ";"), location.href).href;

/** A link to give away. That of a run holds no answers to exercises, and that of an exercise holds no data. */
export function link() {
  const wanted = ([name]) => name === "view" || OF_EXERCISES.test(name) === (get("view") === "exercise");
  return linkTo(new URLSearchParams([...entries].filter(wanted)));
}

/** A value of null takes its entry out. */
export function set(changes) {
  const before = String(entries);
  let edited = false;
  for (const [name, value] of Object.entries(changes)) {
    const old = entries.get(name);
    if (value === null || value === DEFAULTS[name]) entries.delete(name);
    else entries.set(name, value);
    edited ||= entries.get(name) !== old && !PLACE.includes(name);
  }
  if (edited && newAction) {
    past = [...past.slice(-99), before];
    newAction = false;
    dispatchEvent(new Event("edited"));
  }
  if (!timer) write();
}

/** Write the address at once, and again after each gap for as long as it keeps changing. */
function write() {
  timer = null;
  if (location.href === linkTo(entries) || location.hash !== written) return; // the user may have just pasted another
  timer = setTimeout(write, GAP);
  history.replaceState(null, "", linkTo(entries));
  written = location.hash;
}

export const canUndo = () => past.length > 0;

/** Return to the entries before the user's last action. */
export function undo() {
  entries = new URLSearchParams(past.pop());
  set({});
}

// All the changes that follow one of these, such as those of a drag, are undone together.
for (const type of ["pointerdown", "keydown", "change", "drop"]) {
  addEventListener(
    type,
    () => {
      newAction = true;
    },
    { capture: true },
  );
}

/** The entries such as "rule.rate", as { rate }. */
export function group(prefix) {
  const mine = [...entries].filter(([name]) => name.startsWith(`${prefix}.`));
  return Object.fromEntries(mine.map(([name, value]) => [name.slice(prefix.length + 1), value]));
}

export function clear(prefix) {
  for (const name of Object.keys(group(prefix))) set({ [`${prefix}.${name}`]: null });
}
