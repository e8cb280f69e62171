// A labelled transcript: its rows and the acts of each speaker, a page at a time.

import { actChooser, correctedAct, lastLines } from "./corrections.js";
import { bar, byId, count, element, quiet, said } from "./elements.js";
import { Pages } from "./pages.js";

const rowPages = new Pages(byId("rows"), 100, conversationFigures);
const speakerPages = new Pages(byId("chart"), 12, (speakers) => speakers.map(speakerFigure));

/** In the file's order. Each is {row, earlier}, with the last rows that the model read before it. */
let lines = [];

const actOf = ({ row, earlier }) => row.act && (correctedAct(row, earlier) ?? row.act);

/** The `[key, items]` of each key, the commonest first. */
const tally = (items, key) => [...Map.groupBy(items, key)].sort((a, b) => b[1].length - a[1].length);

/** What is the same for one name in any letter case, spacing or Unicode form. */
const speakerKey = (speaker) => speaker?.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

const figure = (caption, list) => element("figure", {}, element("figcaption", {}, said(caption)), list);

export function showRows(rows) {
  const histories = new Map();
  lines = rows.map((row) => {
    const earlier = histories.get(row.conversation_id) ?? [];
    if (row.act) histories.set(row.conversation_id, lastLines([...earlier, row]));
    return { row, earlier };
  });
  byId("filter").value = "";
  showCounts();
  speakerPages.turnTo(0);
  showLines();
}

/** The rows with the user's acts in place of the model's, whose confidence then does not apply. */
export const correctedRows = () =>
  lines.map((line) => (actOf(line) === line.row.act ? line.row : { ...line.row, act: actOf(line), confidence: null }));

function showLines() {
  const wanted = byId("filter").value;
  const conversations = Map.groupBy(lines, ({ row }) => row.conversation_id);
  rowPages.items = [...conversations.values()].flat().filter((line) => !wanted || actOf(line) === wanted);
  rowPages.turnTo(0);
}

function conversationFigures(page) {
  const conversations = [...Map.groupBy(page, ({ row }) => row.conversation_id)];
  return conversations.map(([id, own]) => figure(id, element("ol", { className: "lines" }, ...own.map(item))));
}

/** Where the filter hides its neighbours, a row shows the line that it answers. */
function item({ row, earlier }) {
  const before = byId("filter").value && earlier.length ? [element("small", {}, said(earlier.at(-1).text))] : [];
  const act = row.act ? actChooser(row, earlier, row.act) : quiet(row.reason);
  return element("li", {}, quiet(row.speaker), element("div", {}, ...before, said(row.text)), act);
}

function showCounts() {
  const labelled = lines.filter(({ row }) => row.act);
  const { value } = byId("filter");
  const options = tally(labelled, actOf).map(([act, { length }]) => new Option(`${act} (${count(length)})`, act));
  if (value && !options.some((option) => option.value === value)) options.push(new Option(`${value} (0)`, value));
  byId("filter").replaceChildren(new Option("All acts", ""), ...options);
  byId("filter").value = value;

  speakerPages.items = tally(labelled, ({ row }) => speakerKey(row.speaker));
  speakerPages.draw();
}

function speakerFigure([, own]) {
  const acts = tally(own, actOf);
  const bars = acts.map(([act, { length }]) => bar(act, length / acts[0][1].length, count(length)));
  return figure(own[0].row.speaker ?? "No speaker", element("ol", {}, ...bars));
}

byId("filter").onchange = showLines;
addEventListener("correct", showCounts);
