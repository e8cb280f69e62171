// Dropped files, and how each is read. The server reads and labels them as `turntag label` does.

import { connect } from "./connection.js";
import { download } from "./downloads.js";
import { button, byId, element } from "./elements.js";
import { correctedRows, showRows } from "./rows.js";
import { call, isRefusal, json, session } from "./server.js";

const PATIENCE_MS = 120_000;
const MAX_MEGABYTES = Number(byId("max-megabytes").textContent);
const ROLES = ["text", "speaker", "conversation"];
// Any other layout is a known program's export, in which no column can have been missed.
const PLAIN_LAYOUT = /^(CSV|TSV|Excel|JSON)/;

const controls = byId("reading").elements;
/** By name. Each is {name, content, options, columns}, and later has a `result` or an `error`. */
const files = new Map();
let shown = null;
let upload = null;

/** A copy, since the file on disk may be moved or changed before it is labelled anew. */
async function contentOf(file) {
  if (file.size > MAX_MEGABYTES * 2 ** 20) {
    return new Error(`${file.name} is larger than ${MAX_MEGABYTES} MB. Label it with \`turntag label\`.`);
  }
  return file.arrayBuffer().catch(() => new Error(`${file.name} cannot be read. If it is a folder, zip it.`));
}

async function add(chosen) {
  if (!chosen.length) return;
  for (const file of chosen) {
    files.set(file.name, { name: file.name, content: await contentOf(file), options: {}, columns: [] });
  }
  byId("files").replaceChildren(...[...files.keys()].map((name) => new Option(name, name)));
  byId("files").value = chosen[0].name;
  byId("file-count").textContent = files.size;
  byId("file-choice").hidden = files.size < 2;
  byId("reading-options").open = false;
  await open(files.get(chosen[0].name), () => byId("transcript").scrollIntoView());
}

function labelAnew() {
  shown.result = shown.error = null;
  open(shown);
}

/** Shows a file, and labels it if that is still to do. `onShow` is called before and after. */
async function open(file, onShow = () => {}) {
  shown = file;
  upload?.abort();
  const { signal } = (upload = new AbortController());
  show();
  onShow();
  if (file.result || file.error) return;
  const outcome = await send(file, signal).then((result) => ({ result }), (error) => ({ error }));
  if (signal.aborted) return;
  Object.assign(file, outcome);
  file.columns = outcome.result?.reading.columns ?? outcome.error.columns ?? file.columns;
  show();
  onShow();
}

async function send({ name, content, options }, signal) {
  if (content instanceof Error) throw Object.assign(content, { code: "invalid_input" });
  if (!session.model) throw new Error("The page is not connected to the server yet.");
  const query = new URLSearchParams({ ...options, name, model: session.model.name, output: "json" });
  try {
    const request = { method: "POST", body: content, signal, patienceMs: PATIENCE_MS };
    return await json(await call(`transcripts?${query}`, request), keepLongIntegers);
  } catch (error) {
    if (!signal.aborted && !isRefusal(error)) connect();
    throw error;
  }
}

/** JavaScript would round an id of 19 digits. */
const keepLongIntegers = (name, value, context) =>
  Number.isInteger(value) && !Number.isSafeInteger(value) && context ? JSON.rawJSON(context.source) : value;

function show() {
  const { name, result, error } = shown;
  byId("transcript-status").replaceChildren(
    ...(result ? [element("bdi", {}, name), ` · ${result.summary}`] : error ? [] : [`Labelling ${name}…`]),
  );
  showProblem(error);
  if (error && !isRefusal(error)) byId("transcript-problem").append(button("Try again", labelAnew));
  showOptions();
  byId("labelled").hidden = byId("downloads").hidden = !result;
  showRows(result?.rows ?? []);
}

/** The server names an option as a URL has it. The page names its control. */
function showProblem(error) {
  byId("transcript-problem").textContent = (error?.message ?? "")
    .replace(/Name (it|one|its encoding) with `/, "Choose $1 under `")
    .replace(/`(\w+)`/g, (quoted, name) => (controls[name] ? `“${controls[name].labels[0].textContent}”` : quoted));
}

/** Whether nothing told speakers or conversations apart, though a spare column might. */
function mayBeMissed(role, { layouts, columns, used, speakers, conversations }) {
  const isFlat = { speaker: speakers === 0, conversation: conversations === 1 && !used.conversation.length };
  const hasSpare = columns.some((name) => !Object.values(used).flat().includes(name));
  return !!isFlat[role] && hasSpare && layouts.some((name) => PLAIN_LAYOUT.test(name));
}

function showOptions() {
  const { options, columns, result, error } = shown;
  for (const role of ROLES) {
    const control = controls[`${role}_column`];
    const found = result && !options[control.name] && `Found: ${result.reading.used[role].join(", ") || "none"}`;
    control.replaceChildren(new Option(found || "Find by name", ""), ...columns.map((name) => new Option(name, name)));
    control.value = options[control.name] ?? "";
    control.parentNode.hidden = !columns.length;
    control.ariaInvalid = result ? mayBeMissed(role, result.reading) : error?.role === role;
  }
  controls.encoding.value = options.encoding ?? "utf-8";
  controls.encoding.ariaInvalid = !!error?.message.includes("`encoding`");
  byId("one-conversation").hidden = !result || controls.conversation_column.ariaInvalid !== "true";
  byId("reading-options").hidden = false;
  byId("reading-options").open ||= !!byId("reading").querySelector("[aria-invalid=true]");
}

async function save(format) {
  const { name, result } = shown;
  showProblem(null);
  byId("downloads").disabled = true;
  try {
    await download(`${name.replace(/\.[^.]*$/, "")}.labelled`, format, result.columns, correctedRows());
  } catch (error) {
    showProblem(error);
    connect();
  }
  byId("downloads").disabled = false;
}

for (const choice of byId("downloads").elements) choice.onclick = () => save(choice.value);
byId("reading").onchange = ({ target }) => {
  // In another encoding, the columns may have other names.
  const others = target === controls.encoding ? {} : shown.options;
  shown.options = { ...others, [target.name]: target.value };
  labelAnew();
};
byId("files").onchange = ({ target }) => open(files.get(target.value));
byId("file").onchange = ({ target }) => {
  add([...target.files]);
  target.value = ""; // The same file can be chosen again after an edit.
};
// The whole window takes a drop: a near miss would otherwise leave the page.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("drop").classList.toggle("over", type === "dragover");
    if (type === "drop") add([...event.dataTransfer.files]);
  });
}
addEventListener("model", () => {
  for (const file of files.values()) file.result = null;
  if (shown) labelAnew();
});
addEventListener("connect", ({ detail }) => {
  if (!detail.recovered) return;
  if (shown?.error) labelAnew();
  else showProblem(null);
});
