// Finding a phrase in the transcripts. They are unpacked for it once, when the first search needs them.

const BATCH = 100;
const CONTEXT = 60;
let transcriptTexts;
let unpacking;

/** The phrase in any letter case and with any white space, or null if there is none. */
function phraseOf(query) {
  const words = (query.get("text") ?? "").split(/\s+/).filter(Boolean);
  const literal = (word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return words.length ? new RegExp(`(${words.map(literal).join("\\s+")})`, "i") : null;
}

async function unpackTranscripts() {
  const textOf = async (position) =>
    (await unpack("episodes", position)).steps.map(([kind, title, text]) => (kind === "call" ? `${title}\n${text}` : text)).join("\n");
  const texts = [];
  while (texts.length < index.episodes.length) {
    const positions = multiples(1, texts.length, Math.min(texts.length + BATCH, index.episodes.length) - 1);
    texts.push(...(await Promise.all(positions.map(textOf))));
  }
  transcriptTexts = texts;
}

const readyFor = (query) => phraseOf(query) && (unpacking ??= unpackTranscripts());

const marked = (text, phrase) => (phrase ? text.split(phrase).map((part, at) => (at % 2 ? html("mark", {}, part) : part)) : text);

/** The first place where an episode has the phrase. */
function excerpt(episode, phrase) {
  const text = transcriptTexts[episode.position];
  const found = phrase.exec(text);
  const around = text.slice(Math.max(found.index - CONTEXT, 0), found.index + found[0].length + CONTEXT);
  return html("code", { class: "excerpt" }, "…", marked(around, phrase), "…");
}
