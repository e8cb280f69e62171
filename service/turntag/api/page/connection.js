// The API key, the choice of model, and trying again while the server fails.
//
// The window gets the event "model" when another model is in use, and "connect" whenever the
// server has answered anew. That event's `detail.recovered` says that it had not before.

import { button, byId, chip, element, notify } from "./elements.js";
import { call, json, session } from "./server.js";
import { stored } from "./storage.js";

const RETRY_MS = 2000;

const chosenModel = stored("sessionStorage", "model");
let models = [];
let reachable = false;
let retry = null;

/** Asks for the models, which also shows whether the server is there and takes the key. */
export async function connect() {
  clearTimeout(retry);
  try {
    ({ models } = await json(await call("models")));
  } catch (error) {
    reachable = false;
    return report(error);
  }
  if (!byId("key-form").hidden) byId("draft").focus();
  byId("key-form").hidden = true;
  byId("model").replaceChildren(...models.map(({ name }) => new Option(name)));
  byId("model").disabled = false;
  useModel(session.model?.name ?? chosenModel.load());
  dispatchEvent(new CustomEvent("connect", { detail: { recovered: !reachable } }));
  reachable = true;
}

/** Shows a failure until `allIsWell` is called, and connects again shortly. */
export function report(error) {
  if (error.code === "unauthorized") return askForKey();
  const text = `${error.message} Trying again…`;
  if (byId("problem").firstChild?.textContent !== text) {
    byId("problem").replaceChildren(text, button("Try now", connect));
  }
  clearTimeout(retry);
  retry = setTimeout(connect, RETRY_MS);
}

export const allIsWell = () => byId("problem").replaceChildren();

function askForKey() {
  reachable = false;
  byId("problem").textContent = session.key ? "The API key is not valid." : "";
  byId("key-form").hidden = false;
  // Taking the focus from someone who is typing would put the rest of their message in the key.
  const typing = document.activeElement.matches("input, textarea") && document.activeElement.value;
  if (!typing) selectKey();
}

function selectKey() {
  byId("key").focus();
  byId("key").select();
}

function useModel(name) {
  const model = models.find((other) => other.name === name) ?? models[0];
  if (name && name !== model.name) notify(`The server no longer has ${name}, so the page uses ${model.name}.`);
  byId("model").value = model.name;
  if (model.name === session.model?.name && model.version === session.model.version) return;
  session.model = model;
  chosenModel.save(model.name);
  byId("about-model").textContent = [model.description, model.licence && `Licence: ${model.licence}`].join(" ");
  byId("glossary").replaceChildren(
    ...model.labels.map(({ name, description }) =>
      element("div", {}, element("dt", {}, chip(name)), element("dd", {}, description)),
    ),
  );
  dispatchEvent(new Event("model"));
}

byId("model").onchange = ({ target }) => {
  byId("notice").replaceChildren();
  useModel(target.value);
};
byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  session.key = byId("key").value.trim();
  selectKey();
  connect();
};
