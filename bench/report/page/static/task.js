// One task: expected against submitted, the series, and the transcripts side by side.

const utc = (time) => new Date(time).toISOString().replace("T", " ").replace(/(\.000)?Z$/, "");
const between = ({ start, end }) => `${utc(start)} to ${utc(end)} UTC`;

function describe(answer) {
  const failure = ({ time, component, reason }) => [time && `${utc(time)} UTC`, component, reason].filter(Boolean).join(", ");
  const lines = [
    answer.refused && "refusal",
    answer.value != null && `${number(answer.value, 10)} ${answer.unit ?? ""}`.trim(),
    answer.entities?.join(", "),
    answer.interval && between(answer.interval),
    answer.failures && (answer.failures.map(failure).join("\n") || "an empty list"),
    answer.query,
  ];
  return lines.filter(Boolean).join("\n");
}

function describeExpected({ expected, windows, tolerance, slack }) {
  const margins = [
    expected.value != null && tolerance && `value within ${number(tolerance, 3)}`,
    expected.interval && slack && `each end within ${number(slack)} s`,
  ];
  const truth = windows?.length ? `a time in ${windows.map(between).join("\nor in ")}` : describe(expected);
  return [truth, margins.filter(Boolean).join(", ")];
}

function spansOf({ interval, failures = [] } = {}) {
  const spans = [interval, ...failures.map(({ time }) => time && { start: time, end: time })];
  return spans.filter(Boolean).map(({ start, end }) => [Date.parse(start), Date.parse(end)]);
}

function verdict({ result, measures }) {
  const partial = measures.score > 0 && measures.score < 1 && `score ${number(measures.score, 2)}`;
  const why = [measures.reason, measures.diagnosis, partial].filter(Boolean).join(" · ");
  return [html("span", { class: result }, `${MARKS[result]} ${RESULTS[result]}`), why && html("small", {}, why)];
}

const card = (title, ...content) =>
  html("section", { class: "card" }, html("h2", {}, title, " ", html("span", { class: "agent" }, agentNames())), content);
const region = (label, attributes, content) =>
  html("div", { class: "scroll", role: "region", "aria-label": label, tabindex: 0, ...attributes }, content);

function answersCard(task, episodes) {
  const row = (attributes, name, ...cells) =>
    html("tr", attributes, html("th", { scope: "row" }, name), cells.map((cell) => html("td", { class: "words" }, cell)));
  const body = html(
    "tbody",
    {},
    row({ class: "expected" }, "Expected", ...describeExpected(task)),
    episodes.map((each) => row({}, armName(each.arm), each.answer ? describe(each.answer) : "no answer", verdict(each))),
  );
  const traps = Object.entries(task.traps).map(([name, answer]) => `${name} gives ${describe(answer)}`);
  return card(
    "Expected against submitted",
    region("Answers", {}, html("table", { class: "answers" }, body)),
    traps.length > 0 && html("p", { class: "caption" }, `Traps: ${traps.join("; ")}.`),
  );
}

function seriesCard(task, episodes) {
  const truth = task.windows?.flatMap((interval) => spansOf({ interval })) ?? spansOf(task.expected);
  const lanes = [
    { name: "True", kind: "truth", spans: truth },
    ...episodes.map((each) => ({
      name: `${MARKS[each.result]} ${armName(each.arm)}`,
      kind: each.result,
      spans: spansOf(each.answer ?? {}),
    })),
  ].filter((lane) => lane.spans.length);
  const caption = `${count(task.series.readings, "reading")}, thinned with peaks and gaps kept. Times are UTC.`;
  return card(
    task.series.name,
    keepDrawn(html("div", { class: "series" }), (width) => seriesChart(task.series, lanes, width)),
    html("p", { class: "caption" }, caption),
  );
}

function transcript(episode, phrase) {
  const { measures, tokens } = episode;
  const figures = [
    `${count(measures.tool_calls, "call")} (${measures.discovery_calls} discovery, ${measures.query_calls} query)`,
    `${count(measures.bytes_read, "byte")} read`,
    tokens != null && count(tokens, "token"),
    `${number(measures.seconds, 3)} s`,
    measures.usd_at_most != null && `${measures.usd == null ? "at most " : ""}$${number(measures.usd_at_most, 3)}`,
  ];
  const step = ([kind, title, text]) =>
    html(
      "details",
      { class: `step ${kind}`, open: Boolean(!["prompt", "thinking"].includes(kind) || phrase?.test(text)) && "" },
      html("summary", {}, marked(title, kind === "call" && phrase)),
      html("pre", {}, marked(text, phrase)),
    );
  const grade = ({ model, score, comment }) => ["note", `Judge ${model}: ${Math.round(100 * score)}%`, comment];
  return html(
    "article",
    {},
    html("h3", {}, armName(episode.arm), " ", html("span", { class: episode.result }, MARKS[episode.result])),
    html("small", {}, figures.filter(Boolean).join(" · ")),
    [...episode.steps, ...episode.grades.map(grade)].map(step),
  );
}

function taskLinks(query, task, repeat) {
  const list = new URLSearchParams([...query].filter(([name]) => name !== "id" && name !== "repeat"));
  const found = matches(list);
  const place = found.findIndex((match) => match.task === task);
  const neighbour = (match, label) => match && html("a", { href: taskAddress(list, match) }, label);
  const repeats = [...new Set(task.episodes.map((episode) => episode.repeat))].sort((a, b) => a - b);
  const repeatLink = (each) =>
    html("a", { href: taskAddress(list, { task }, each), "aria-current": each === repeat && "page" }, `Repeat ${each}`);
  return html(
    "nav",
    { class: "steps", "aria-label": "Tasks and repeats" },
    html("a", { href: address("episodes", list) }, "← Episodes"),
    neighbour(found[place - 1], "Previous task"),
    neighbour(found[place + 1], "Next task"),
    repeats.length > 1 && repeats.map(repeatLink),
  );
}

async function taskPage(query) {
  const task = index.tasks.find((each) => each.id === query.get("id"));
  if (!task) return [html("h1", { tabindex: -1 }, "This report has no such task")];
  await readyFor(query);
  const repeat = Number(query.get("repeat") ?? 1);
  const chosen = chosenArms(query);
  const order = (episode) => episode.arm - (chosen.includes(episode.arm) ? index.arms.length : 0);
  const shown = task.episodes.filter((episode) => episode.repeat === repeat).sort((a, b) => order(a) - order(b));
  const [about, ...episodes] = await Promise.all([
    unpack("tasks", task.position),
    ...shown.map(async (episode) => ({ ...episode, ...(await unpack("episodes", episode.position)) })),
  ]);
  return [
    html("h1", { tabindex: -1 }, task.template, " ", html("span", { class: "agent" }, task.id), html("small", {}, task.about)),
    taskLinks(query, task, repeat),
    html("p", { class: "question" }, task.question),
    answersCard(about, episodes),
    ...(about.series ? [seriesCard(about, episodes)] : []),
    card("Transcripts", region("Transcripts", { class: "scroll transcripts" }, episodes.map((each) => transcript(each, phraseOf(query))))),
  ];
}
