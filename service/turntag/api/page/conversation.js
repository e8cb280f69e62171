// The conversation panel: the messages, the box to type in, and the details of one of them.

import { chat, replace, replaced, undo, update } from "./chat.js";
import { actChooser } from "./corrections.js";
import { bar, button, byId, chip, element, meaning, percent, plural, quiet, said } from "./elements.js";
import { EXAMPLES } from "./examples.js";

// How long the last draft's act may stand beside newer text. Without this it would flicker.
const STALE_MS = 300;
const IME_KEY_CODE = 229;

const { speaker: speakerChoice, draft: box } = byId("composer").elements;
const items = new WeakMap();
let chosen = null;
let staleTimer = null;

const otherSpeaker = (speaker) => (speaker === "user" ? "agent" : "user");

function turnsBefore(turn) {
  const turns = turn === chat.draft ? chat.turns : chat.turns.slice(0, chat.turns.indexOf(turn));
  return turns.filter(({ refusal }) => !refusal);
}

function showChat() {
  chosen = null;
  byId("turns").replaceChildren(...chat.turns.map(message));
  byId("example").value = chat.example;
  byId("undo").hidden = !replaced.length;
  speakerChoice.value = chat.draft.speaker;
  box.value = chat.draft.text;
  byId("turns").scrollTop = byId("turns").scrollHeight;
  showDraft();
}

function message(turn) {
  if (!items.has(turn)) {
    const onclick = ({ target }) => target.matches("small :is(button, select)") || choose(turn);
    const text = element("button", {}, said(turn.text));
    items.set(turn, element("li", { className: turn.speaker, onclick }, text, caption(turn)));
  }
  return items.get(turn);
}

function caption(turn) {
  const { speaker, label, refusal } = turn;
  const line = (...parts) => element("small", {}, speaker, ...parts);
  if (refusal) return line(element("span", { className: "refusal" }, refusal), button("Edit", () => takeBack(turn)));
  if (!label) return line(element("em", {}, "waiting…"));
  return line(actChooser(turn, turnsBefore(turn), label.act), quiet(percent(label.confidence)));
}

function showLabel(turn) {
  const list = byId("turns");
  const atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 8;
  items.get(turn)?.lastChild.replaceWith(caption(turn));
  if (atEnd) list.scrollTop = list.scrollHeight;
  if (turn === chat.draft) showDraft();
  else if (turn === inspected()) inspect();
}

function showDraft() {
  const { text, label, refusal } = chat.draft;
  clearTimeout(staleTimer);
  staleTimer = null;
  byId("draft-act").replaceChildren(label ? chip(label.act) : text.trim() && !refusal ? "…" : "");
  byId("draft-problem").textContent = refusal ?? "";
  inspect();
}

function choose(turn) {
  chosen = turn;
  inspect();
}

const inspected = () => chosen ?? (chat.draft.text.trim() ? chat.draft : chat.turns.at(-1));

/** Shows a turn's act, its alternatives and the history that the model saw. */
function inspect() {
  const turn = inspected();
  const label = turn?.label;
  for (const other of chat.turns) items.get(other).firstChild.ariaCurrent = other === turn;
  byId("inspector").classList.toggle("chosen", !!(chosen && label));
  byId("label").hidden = !label;
  byId("no-label").hidden = !!label;
  if (!label) return;
  byId("label-text").replaceChildren(said(turn.text));
  byId("label-act").replaceChildren(chip(label.act));
  byId("label-meaning").textContent = meaning(label.act);
  const ranking = [{ act: label.act, probability: label.confidence }, ...label.alternatives];
  byId("ranking").replaceChildren(
    ...ranking.map(({ act, probability }) => bar(act, probability, percent(probability))),
  );
  const history = turnsBefore(turn).slice(label.index - label.context);
  byId("history-title").textContent = `History used: ${plural(label.context, "utterance")}`;
  byId("history").replaceChildren(
    ...history.map(({ speaker, text }) => element("li", {}, quiet(speaker), said(text))),
  );
}

/** Returns a text that the server refused to the box, ahead of what is there. */
function takeBack(turn) {
  const draft = { speaker: turn.speaker, text: [turn.text, box.value].filter(Boolean).join(" ") };
  update({ turns: chat.turns.filter((other) => other !== turn), draft });
  showChat();
  box.focus();
}

function loadExample(example) {
  const turns = (EXAMPLES[example] ?? []).map(([speaker, text]) => ({ speaker, text }));
  replace({ turns, draft: { speaker: otherSpeaker(turns.at(-1)?.speaker), text: "" }, example });
  showChat();
}

byId("composer").oninput = () => {
  chosen = null;
  byId("example").value = "";
  update({ draft: { speaker: speakerChoice.value, text: box.value }, example: "" });
  if (box.value.trim()) staleTimer ??= setTimeout(showDraft, STALE_MS);
  else showDraft();
};
byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const { speaker, text } = chat.draft;
  if (!text.trim()) return;
  update({ turns: [...chat.turns, { speaker, text }], draft: { speaker: otherSpeaker(speaker), text: "" } });
  showChat();
  box.focus();
};
// The Enter that picks a word in an input method sends nothing. Safari marks it only by its code.
box.onkeydown = (event) => {
  if (event.key === "Enter" && (event.isComposing || event.keyCode === IME_KEY_CODE)) event.preventDefault();
};
// A click on a speaker leaves the focus in the box.
byId("speakers").onmousedown = (event) => {
  event.preventDefault();
  box.focus();
};

byId("example").append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
byId("example").onchange = ({ target }) => loadExample(target.value);
byId("clear").onclick = () => {
  loadExample("");
  box.focus();
};
byId("undo").onclick = () => {
  undo();
  showChat();
  box.focus();
};
byId("close").onclick = () => choose(null);
addEventListener("label", ({ detail }) => showLabel(detail));
addEventListener("model", () => [...chat.turns, chat.draft].forEach(showLabel));

showChat();
box.focus({ preventScroll: true });
