// Pieces of the page that several of its parts build.

import { session } from "./server.js";

export const byId = (id) => document.getElementById(id);

/** Builds an element. Strings among `children` become text, never markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** A user's text, in its own direction of writing. */
export const said = (text) => element("span", { className: "said", dir: "auto" }, text);
export const quiet = (text) => element("bdi", { className: "quiet" }, text ?? "");
export const button = (text, onclick) => element("button", { type: "button", onclick }, text);

export const count = (number) => number.toLocaleString("en");
export const percent = (share) => `${Math.round(share * 100)}%`;
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

const acts = () => session.model?.labels ?? [];
export const meaning = (act) => acts().find(({ name }) => name === act)?.description ?? "";

/** Gives each act its own hue. Steps of the golden angle keep neighbours far apart. */
function tinted(act, node) {
  node.style.setProperty("--hue", 310 - acts().findIndex(({ name }) => name === act) * 137.5);
  return node;
}

export const chip = (act) => tinted(act, element("span", { className: "act", title: meaning(act) }, act));

export function bar(act, share, figure) {
  const fill = tinted(act, element("i"));
  fill.style.setProperty("--share", share);
  return element("li", { className: "bar" }, element("span", {}, act), fill, element("span", {}, figure));
}

/** Tells the user something until they dismiss it. */
export function notify(text) {
  byId("notice").replaceChildren(text, button("OK", () => byId("notice").replaceChildren()));
}
