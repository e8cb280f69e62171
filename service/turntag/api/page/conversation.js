// The live conversation. The page keeps every turn, so it can tell them to the server anew
// after a change of model, a lost connection or an expiry.

import { bar, byId, chip, element, meaning, percent, plural } from "./common.js";
import { Stream } from "./stream.js";

const EXAMPLES = {
  "Support chat": [
    ["user", "hi, my parcel still hasn't arrived"],
    ["agent", "I'm sorry about that."],
    ["user", "where is it now?"],
    ["agent", "It was held up at the depot."],
    ["user", "ok"],
    ["agent", "Shall I send you a new one?"],
  ],
  "Phone call, no punctuation": [
    ["agent", "good morning city clinic"],
    ["user", "i need to move my appointment"],
    ["agent", "what is your date of birth"],
    ["user", "sorry say that again"],
    ["agent", "your date of birth please"],
    ["user", "the ninth of june"],
    ["agent", "is friday any good"],
    ["user", "no i'm working then"],
  ],
  "Small talk": [
    ["agent", "Do you have any pets?"],
    ["user", "Yeah, we have two dogs."],
    ["agent", "Uh-huh."],
    ["user", "I think they're good for the kids."],
    ["agent", "Oh, absolutely."],
    ["user", "But, um, so"],
  ],
};
const SHOWN_ACTS = 5;

let turns = [];
let stream = null;
let previewing = false;

const composer = byId("composer").elements;
const draft = () => ({ speaker: composer.speaker.value, text: composer.draft.value });

/** Starts a conversation on the server, and tells it the turns so far. */
export function restart(script = turns) {
  stream?.end();
  stream = new Stream();
  previewing = false;
  turns = [];
  byId("turns").replaceChildren();
  inspect(null);
  for (const { speaker, text } of script) commit({ speaker, text });
  preview();
}

async function ask({ speaker, text }, options) {
  const reply = await stream.send({ speaker, text, top_k: SHOWN_ACTS, ...options });
  if (reply.error?.code === "index_mismatch") restart();
  else byId("problem").textContent = reply.error?.detail ?? "";
  return reply;
}

async function commit(turn) {
  const caption = element("small", {}, turn.speaker);
  turn.button = element("button", { onclick: () => inspect(turn) }, element("bdi", {}, turn.text), caption);
  byId("turns").append(element("li", { className: turn.speaker }, turn.button));
  const label = await ask(turn, { expected_index: turns.push(turn) - 1 });
  if (label.error?.code === "invalid_input") return takeBack(turn);
  if (label.error) return;
  turn.label = label;
  caption.append(chip(label.act), percent(label.confidence));
  byId("turns").scrollTop = byId("turns").scrollHeight;
  if (!composer.draft.value.trim()) inspect(turn);
}

/** Returns a text that the server refused to the composer. */
function takeBack(turn) {
  turns = turns.filter((other) => other !== turn);
  turn.button.parentNode.remove();
  composer.draft.value ||= turn.text;
  composer.speaker.value = turn.speaker;
}

/** Labels the draft without storing it. One request is under way at most, for the newest text. */
async function preview() {
  const turn = draft();
  if (!turn.text.trim()) {
    byId("draft-act").replaceChildren();
    return inspect(turns.at(-1));
  }
  if (stream.closed) return restart();
  if (previewing) return;
  previewing = true;
  const label = await ask(turn, { commit: false, expected_index: turns.length });
  if (label.error?.code === "index_mismatch") return;
  previewing = false;
  if (JSON.stringify(turn) !== JSON.stringify(draft())) return preview();
  byId("draft-act").replaceChildren(label.error ? "" : chip(label.act));
  inspect(label.error ? null : { ...turn, label });
}

/** Shows a turn's act, its alternatives and the history that the model saw. */
function inspect(turn) {
  const label = turn?.label;
  for (const other of turns) other.button.ariaCurrent = other === turn;
  byId("label").hidden = !label;
  byId("no-label").hidden = !!label;
  if (!label) return;
  byId("label-text").textContent = turn.text;
  byId("label-act").replaceChildren(chip(label.act));
  byId("label-meaning").textContent = meaning(label.act);
  const ranking = [{ act: label.act, probability: label.confidence }, ...label.alternatives];
  byId("ranking").replaceChildren(
    ...ranking.map(({ act, probability }) => bar(act, probability, percent(probability))),
  );
  byId("history-title").textContent = `History used: ${plural(label.context, "utterance")}`;
  byId("history").replaceChildren(
    ...turns
      .slice(label.index - label.context, label.index)
      .map(({ speaker, text }) => element("li", {}, element("span", { className: "quiet" }, speaker), " ", text)),
  );
}

function load(script) {
  composer.draft.value = "";
  composer.speaker.value = script.at(-1)?.[0] === "user" ? "agent" : "user";
  restart(script.map(([speaker, text]) => ({ speaker, text })));
}

byId("composer").oninput = preview;
byId("composer").onsubmit = (event) => {
  event.preventDefault();
  const turn = draft();
  if (!turn.text.trim()) return;
  composer.draft.value = "";
  composer.speaker.value = turn.speaker === "user" ? "agent" : "user";
  if (stream.closed) restart();
  commit(turn);
  preview();
  composer.draft.focus();
};
byId("example").append(...Object.keys(EXAMPLES).map((name) => new Option(name)));
byId("example").onchange = ({ target }) => load(EXAMPLES[target.value] ?? []);
byId("clear").onclick = () => {
  byId("example").value = "";
  load([]);
  composer.draft.focus();
};
addEventListener("pagehide", () => stream?.end());
