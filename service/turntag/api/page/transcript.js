// A dropped transcript. The server reads, labels and writes it, as `turntag label` does.

import { bar, byId, call, chip, element, plural, session } from "./common.js";

const SHOWN_ROWS = 500;
const SHOWN_SPEAKERS = 12;

let transcript = null;
let reading = null;

function upload(output, signal) {
  const options = Object.fromEntries(new FormData(byId("reading")));
  const query = new URLSearchParams({ ...options, name: transcript.name, model: session.model.name, output });
  return call(`transcripts?${query}`, { method: "POST", body: transcript, signal });
}

export async function labelTranscript(file = transcript) {
  if (!file) return;
  transcript = file;
  reading?.abort();
  const { signal } = (reading = new AbortController());
  byId("labelled").hidden = byId("downloads").hidden = true;
  byId("transcript-problem").textContent = "";
  byId("transcript-status").textContent = `Labelling ${file.name}…`;
  try {
    const lines = await (await upload("jsonl", signal)).text();
    showRows(lines.split("\n").filter(Boolean).map((json) => JSON.parse(json)));
  } catch (error) {
    if (signal.aborted) return;
    byId("transcript-status").textContent = "";
    byId("transcript-problem").textContent = error.message;
  }
}

const figure = (caption, items) =>
  element("figure", {}, element("figcaption", {}, caption), element("ol", {}, ...items));

function line({ speaker, text, act, reason }) {
  const who = element("span", { className: "quiet" }, speaker ?? "");
  return element("li", {}, who, element("bdi", {}, text), act === null ? reason : chip(act));
}

function showRows(rows) {
  const cut = rows.length > SHOWN_ROWS ? ` The first ${SHOWN_ROWS} are shown.` : "";
  byId("transcript-status").textContent = `${transcript.name}: ${plural(rows.length, "utterance")}.${cut}`;
  const conversations = Map.groupBy(rows.slice(0, SHOWN_ROWS), (row) => row.conversation_id);
  byId("rows").replaceChildren(...[...conversations].map(([id, said]) => figure(id, said.map(line))));
  drawChart(rows.filter(({ act }) => act !== null));
  byId("labelled").hidden = byId("downloads").hidden = false;
}

/** The `[key, rows]` of each key, the commonest first. */
const tally = (rows, key) => [...Map.groupBy(rows, key)].sort((a, b) => b[1].length - a[1].length);

function drawChart(rows) {
  const speakers = tally(rows, ({ speaker }) => speaker ?? "No speaker");
  const figures = speakers.slice(0, SHOWN_SPEAKERS).map(([speaker, said]) => {
    const acts = tally(said, ({ act }) => act);
    const most = acts[0][1].length;
    return figure(speaker, acts.map(([act, { length }]) => bar(act, length / most, length)));
  });
  const others = speakers.length - figures.length;
  byId("chart").replaceChildren(...figures, others ? `and ${plural(others, "quieter speaker")}` : "");
}

async function download(format) {
  const name = `${transcript.name.replace(/\.[^.]*$/, "")}.labelled.${format}`;
  try {
    const href = URL.createObjectURL(await (await upload(format)).blob());
    element("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    byId("transcript-problem").textContent = error.message;
  }
}

for (const button of byId("downloads").children) button.onclick = () => download(button.value);
byId("reading").onchange = () => labelTranscript();
byId("file").onchange = ({ target }) => {
  labelTranscript(target.files[0]);
  target.value = ""; // The same file can be chosen again after an edit.
};
// The whole window takes a drop: a near miss would otherwise leave the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type !== "drop" || !session.model) return;
    labelTranscript(event.dataTransfer.files[0]);
    byId("transcript").scrollIntoView();
  });
}
