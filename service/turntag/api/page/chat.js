// The chat that the user types. The page holds all of it, so it can tell it to the server anew
// after a change of model, a restart or an expiry.
//
// The window gets the event "label" when a turn or the draft has a new `label` or `refusal`.

import { allIsWell, connect, report } from "./connection.js";
import { RemoteConversation } from "./remote.js";
import { isRefusal, session } from "./server.js";
import { stored } from "./storage.js";

const kept = stored("sessionStorage", "chats");
const EMPTY = { turns: [], draft: { speaker: "user", text: "" }, example: "" };

/** The chat on screen, and the typed ones that it replaced, the latest first. */
export let [chat, ...replaced] = kept.load() ?? [EMPTY];

let remote = null;
let busy = false;
let triedQuietly = false;

const withoutLabel = ({ speaker, text }) => ({ speaker, text });
const withoutLabels = ({ turns, draft, example }) => ({
  turns: turns.map(withoutLabel),
  draft: withoutLabel(draft),
  example,
});
const isTyped = ({ turns, draft, example }) => !example && (turns.length > 0 || draft.text.trim() !== "");

/** Changes `turns`, `draft` or `example`, which names the example until the user adds to it. */
export function update(changes) {
  chat = { ...chat, ...changes };
  kept.save([chat, ...replaced].map(withoutLabels));
  catchUp();
}

export function replace(changes) {
  if (isTyped(chat)) replaced.unshift(chat);
  forget();
  update({ ...EMPTY, ...changes });
}

/** Brings back the chat that was last replaced. What was typed since is kept behind the others. */
export function undo() {
  if (isTyped(chat)) replaced.push(chat);
  forget();
  update(withoutLabels(replaced.shift()));
}

function forget() {
  remote?.end();
  remote = null;
}

/** The first turn that the server has not been told, or else a draft that has no label. */
function nextToLabel() {
  const untold = chat.turns.find((turn) => !remote.told.has(turn));
  return untold ?? (chat.draft.text.trim() && !remote.told.has(chat.draft) ? chat.draft : null);
}

/** Labels all that waits, one request at a time, so that only the newest draft is sent. */
async function catchUp() {
  if (busy || !session.model) return;
  busy = true;
  try {
    while (await labelNext());
    triedQuietly = false;
  } catch (error) {
    recover(error);
  } finally {
    busy = false;
  }
}

async function labelNext() {
  const asked = (remote ??= new RemoteConversation());
  const turn = nextToLabel();
  if (!turn) return false;
  try {
    const label = await asked.label(turn, { commit: turn !== chat.draft });
    if (!asked.ended) turn.label = label;
    allIsWell();
  } catch (error) {
    if (isRefusal(error)) turn.refusal = error.message;
    else if (!asked.ended) throw error;
  }
  asked.told.add(turn);
  dispatchEvent(new CustomEvent("label", { detail: turn }));
  return true;
}

/** An expiry or a change of models is mended without a word, unless that does not help. */
function recover(error) {
  if (error.code === "index_mismatch") forget();
  const canMend = ["index_mismatch", "unknown_model"].includes(error.code);
  if (canMend && !triedQuietly) connect();
  else report(error);
  triedQuietly = canMend;
}

addEventListener("model", () => {
  forget();
  for (const turn of [...chat.turns, chat.draft]) turn.label = null;
  catchUp();
});
addEventListener("connect", async () => {
  await catchUp();
  if (remote && !nextToLabel()) allIsWell();
});
addEventListener("pagehide", forget);
