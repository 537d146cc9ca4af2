// The list of tasks, with a mark for each of their episodes.

const PAGE = 100;
const RESULTS = { correct: "correct", wrong: "wrong", infra: "infrastructure error" };
const MARKS = { correct: "✓", wrong: "✗", infra: "!" };

const episodesView = document.getElementById("episodes-view");
const filters = episodesView.querySelector("form");
const moreButton = episodesView.querySelector(".more button");
let wanted;
let listed;

const chosenArms = (query) =>
  (query.get("arm") ?? "").split(",").filter(Boolean).map(Number).filter((arm) => index.arms[arm]);

/** The tasks that the filters let through, each with its matching episodes. Await `readyFor` first. */
function matches(query) {
  const arms = chosenArms(query);
  const [group, result] = [query.get("group"), query.get("result")];
  const words = (query.get("words") ?? "").toLowerCase().split(/\s+/);
  const phrase = phraseOf(query);
  return index.tasks.flatMap((task) => {
    const text = `${task.id} ${task.template} ${task.question}`.toLowerCase();
    if ((group && !task.groups.includes(group)) || !words.every((word) => text.includes(word))) return [];
    const inArms = task.episodes.filter((episode) => !arms.length || arms.includes(episode.arm));
    const mixed = ["correct", "wrong"].every((each) => inArms.some((episode) => episode.result === each));
    const found = inArms
      .filter((episode) => !result || (result === "mixed" ? mixed : [episode.result, ...episode.causes].includes(result)))
      .filter((episode) => !phrase || phrase.test(transcriptTexts[episode.position]));
    return found.length ? [{ task, found }] : [];
  });
}

function taskAddress(query, { task, found }, repeat = Math.min(...found.map((episode) => episode.repeat))) {
  return address("task", { ...Object.fromEntries(query), id: task.id, repeat });
}

function offer(name, query, choices) {
  const value = query.get(name) ?? "";
  const select = filters.elements[name];
  select.replaceChildren(...[...new Map(choices)].map(([key, label]) => html("option", { value: key }, label)));
  select.value = value;
}

function showFilters(query) {
  const arms = chosenArms(query);
  const distinct = (names) => [...new Set(names)].filter(Boolean).sort().map((name) => [name, name]);
  offer("arm", query, [
    ["", "all"],
    ...index.arms.map((_, arm) => [String(arm), armName(arm)]),
    ...(arms.length > 1 ? [[query.get("arm"), arms.map(armName).join(" and ")]] : []),
  ]);
  offer("group", query, [["", "all"], ...distinct(index.tasks.flatMap((task) => task.groups))]);
  offer("result", query, [
    ["", "any"],
    ...Object.entries(RESULTS),
    ["mixed", "some correct, some wrong"],
    ...distinct(index.tasks.flatMap((task) => task.episodes.flatMap((episode) => episode.causes))),
  ]);
  for (const name of ["words", "text"]) filters.elements[name].value = query.get(name) ?? "";
}

function taskRow(query, match) {
  const chosen = chosenArms(query);
  const phrase = phraseOf(query);
  const mark = ({ result, repeat, arm, position }) =>
    html(
      "a",
      {
        class: phrase && match.found.some((each) => each.position === position) ? `${result} hit` : result,
        href: taskAddress(query, match, repeat),
        tabindex: -1, // The task's own link leads to the same page, so one Tab a row is enough.
        title: `${armName(arm)}, repeat ${repeat}: ${RESULTS[result]}`,
      },
      MARKS[result],
    );
  const cell = (_, arm) => {
    const episodes = match.task.episodes.filter((episode) => episode.arm === arm).sort((a, b) => a.repeat - b.repeat);
    return html("td", { class: chosen.includes(arm) && "chosen", "data-name": printable(armName(arm)) }, episodes.map(mark));
  };
  const link = html("a", { href: taskAddress(query, match) }, match.task.template, " ", html("span", { class: "agent" }, match.task.id));
  const about = [link, html("small", {}, match.task.question), phrase && excerpt(match.found[0], phrase)];
  return html("tr", {}, html("th", { scope: "row" }, about), index.arms.map(cell));
}

function showMore() {
  const body = episodesView.querySelector("tbody");
  const rows = listed.matches.slice(body.rows.length, body.rows.length + PAGE).map((each) => taskRow(listed.query, each));
  body.append(...rows);
  moreButton.hidden = body.rows.length === listed.matches.length;
  return rows;
}

async function showList(query) {
  wanted = query;
  if (phraseOf(query) && !transcriptTexts) {
    episodesView.querySelector(".tally").replaceChildren("Searching…");
    await readyFor(query);
    if (wanted !== query) return; // The reader typed on.
  }
  listed = { query, matches: matches(query) };
  const episodes = listed.matches.reduce((sum, { found }) => sum + found.length, 0);
  const tally = `${count(episodes, "episode")} of ${count(listed.matches.length, "task")}`;
  episodesView.querySelector(".tally").replaceChildren(tally, " ", html("span", { class: "agent" }, agentNames()));
  const heading = (arm) => html("th", { scope: "col" }, arm.label, severalAgents && html("small", {}, arm.agent));
  const head = html("tr", {}, html("th", { scope: "col", class: "words" }, "Task"), index.arms.map(heading));
  const table = html("table", { class: "matrix linked" }, html("thead", {}, head), html("tbody"));
  episodesView.querySelector(".scroll").replaceChildren(table);
  showMore();
}

function showEpisodes(query) {
  if (String(wanted) === String(query)) return; // Coming back from a task keeps the rows and the place.
  showFilters(query);
  showList(query);
}

moreButton.addEventListener("click", () => showMore()[0].querySelector("a").focus());
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", () => {
  const query = new URLSearchParams([...new FormData(filters)].filter(([, value]) => value));
  history.replaceState(null, "", address("episodes", query));
  showList(query);
});
