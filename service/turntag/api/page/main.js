// Start-up: the API key, if one is needed, and the choice of model.

import { byId, call, chip, element, session } from "./common.js";
import { restart } from "./conversation.js";
import { labelTranscript } from "./transcript.js";

function useModel(model) {
  session.model = model;
  byId("about-model").textContent = [model.description, model.licence && `Licence: ${model.licence}`].join(" ");
  byId("glossary").replaceChildren(
    ...model.labels.map(({ name, description }) =>
      element("div", {}, element("dt", {}, chip(name)), element("dd", {}, description)),
    ),
  );
  restart();
  labelTranscript();
}

async function connect() {
  try {
    const { models } = await (await call("models")).json();
    byId("model").replaceChildren(...models.map(({ name }) => new Option(name)));
    byId("model").onchange = ({ target }) => useModel(models[target.selectedIndex]);
    byId("model").disabled = document.querySelector("main").inert = false;
    byId("key-form").hidden = true;
    byId("problem").textContent = "";
    useModel(models[0]);
    byId("draft").focus({ preventScroll: true });
  } catch (error) {
    const locked = error.code === "unauthorized";
    byId("key-form").hidden = !locked;
    byId("key").focus();
    if (session.key || !locked) byId("problem").textContent = error.message;
  }
}

byId("key-form").onsubmit = (event) => {
  event.preventDefault();
  session.key = byId("key").value.trim();
  connect();
};
connect();
