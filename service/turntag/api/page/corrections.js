// The acts that the user has put right, and the file from which `turntag train` learns them.
//
// A correction is {id, model, history, speaker, text, act}. It holds for that text after that
// history, wherever they appear. The window gets the event "correct" after any change.

import { download } from "./downloads.js";
import { button, byId, chip, element, plural, quiet, said } from "./elements.js";
import { randomId, session } from "./server.js";
import { stored } from "./storage.js";

const COLUMNS = ["conversation_id", "speaker", "text", "act"];

const kept = stored("localStorage", "corrections");
let corrections = [];
let byText = new Map();
/** What each removal took away, the latest last. */
const removed = [];

/** As many of the last lines as the model reads. */
export const lastLines = (lines) => lines.slice(Math.max(0, lines.length - session.model.d1 - session.model.d2));

/** A turn as the model meets it: a correction without its `id` and `act`. */
function about({ speaker, text }, earlier) {
  const history = lastLines(earlier).map(({ speaker, text }) => ({ speaker, text }));
  return { model: session.model.name, history, speaker, text };
}

const situation = ({ model, history, speaker, text }) => JSON.stringify([model, history, speaker, text]);
const twinOf = (sought) => byText.get(sought.text)?.find((other) => situation(other) === situation(sought));

/** The act that the user chose for a turn, if any. */
export const correctedAct = (turn, earlier) => (byText.has(turn.text) ? twinOf(about(turn, earlier))?.act : undefined);

/** An act that opens a list of the model's acts. Choosing the predicted one ends a correction. */
class ActChooser extends HTMLElement {
  connectedCallback() {
    const { subject, predicted } = this;
    const options = session.model.labels.map(({ name, description }) =>
      element("option", { value: name, title: description }, name),
    );
    const list = element("select", { ariaLabel: "Right act", title: "Choose the right act" }, ...options);
    list.onchange = () => {
      const earlier = twinOf(subject);
      const others = corrections.filter((other) => other !== earlier);
      save(list.value === predicted ? others : [...others, { id: randomId(), ...subject, act: list.value }]);
    };
    this.replaceChildren(element("span"), list);
    this.refresh();
  }

  refresh() {
    const act = twinOf(this.subject)?.act ?? this.predicted;
    this.lastChild.value = act;
    this.firstChild.replaceChildren(act === this.predicted ? "" : element("del", {}, this.predicted), chip(act));
  }
}
customElements.define("act-chooser", ActChooser);

export const actChooser = (turn, earlier, predicted) =>
  element("act-chooser", { subject: about(turn, earlier), predicted });

function save(changed) {
  kept.save(changed);
  show(changed);
}

function remove(unwanted) {
  removed.push(unwanted);
  save(corrections.filter((correction) => !unwanted.includes(correction)));
  byId("restore").focus();
}

function show(changed) {
  corrections = changed;
  byText = Map.groupBy(corrections, ({ text }) => text);
  const byModel = Map.groupBy(corrections, ({ model }) => model);
  byId("corrected").replaceChildren(...[...byModel].map(([model, own]) => modelsPart(model, own)));
  byId("restore").hidden = !removed.length;
  byId("to-corrections").textContent = corrections.length ? plural(corrections.length, "correction") : "";
  for (const chooser of document.querySelectorAll("act-chooser")) chooser.refresh();
  dispatchEvent(new Event("correct"));
}

/** Each correction is a conversation of its own, in which a row with no act is history only. */
const rowsOf = ({ id, history, speaker, text, act }) =>
  [...history, { speaker, text, act }].map((row) => ({ conversation_id: `correction-${id}`, ...row }));

const shellWord = (word) => (/^[\w.-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function modelsPart(model, own) {
  const line = (correction) => {
    const { speaker, text, act } = correction;
    return element("li", {}, quiet(speaker), said(text), chip(act), button("Remove", () => remove([correction])));
  };
  const heading = element(
    "div",
    { className: "heading" },
    element("h3", {}, `${plural(own.length, "correction")} for ${model}`),
    button("Download corrections.csv", () => download("corrections", "csv", COLUMNS, own.flatMap(rowsOf))),
    button("Remove all", () => remove(own)),
  );
  const command = `turntag train corrections.csv --from ${shellWord(model)} --out ${shellWord(`my-${model}`)}`;
  const list = element("ol", { className: "lines" }, ...own.map(line));
  return element("div", {}, heading, list, element("code", {}, command));
}

byId("restore").onclick = () => save([...corrections, ...removed.pop().filter((gone) => !twinOf(gone))]);
addEventListener("model", () => show(corrections));
// Another tab may change them, also while the browser holds this page for its Back button.
addEventListener("storage", ({ key }) => key === kept.key && show(kept.load() ?? []));
addEventListener("pageshow", () => show(kept.load() ?? corrections));
