// The scripts are joined into one module. Text reaches the page only as text nodes and attribute values.

const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const printable = (text) => text.replace(CONTROLS, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child instanceof Node ? child : printable(String(child)));
  }
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const number = (value, digits = 7) => value.toLocaleString("en", { maximumSignificantDigits: digits });
const count = (amount, noun) => `${number(amount, 15)} ${noun}${amount === 1 ? "" : "s"}`;
const address = (view, query) => `#${view}?${new URLSearchParams(query)}`;

const index = JSON.parse(document.getElementById("index").textContent);
const severalAgents = new Set(index.arms.map((arm) => arm.agent)).size > 1;
const armName = (arm) => index.arms[arm].label + (severalAgents ? `, ${index.arms[arm].agent}` : "");
const agentNames = () => [...new Set(index.arms.map((arm) => arm.agent))].join("; ");

index.tasks.forEach((task, position) => {
  const groups = Object.entries(task.groups).flatMap(([by, names]) => names.map((name) => `${by}: ${name}`));
  const about = Object.entries(task.groups).filter(([, names]) => names.length).map(([by, names]) => `${by}: ${names.join(", ")}`);
  Object.assign(task, { position, groups, about: about.join(" · "), episodes: [] });
});
index.episodes.forEach(([task, arm, repeat, correct, failure, ...errors], position) => {
  const result = correct === null ? "infra" : correct ? "correct" : "wrong";
  const causes = [failure && `failure: ${failure}`, ...errors.map((error) => `error: ${index.errors[error]}`)];
  index.tasks[task].episodes.push({ position, arm, repeat, result, causes });
});

let details;

/** The details of one of the `tasks` or `episodes`. */
async function unpack(kind, position) {
  details ??= JSON.parse(document.getElementById("details").textContent);
  const bytes = Uint8Array.from(atob(details[kind][position]), (character) => character.charCodeAt(0));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}
