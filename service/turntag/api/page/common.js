// What the page's parts share.

export const byId = (id) => document.getElementById(id);

/** Builds an element. Strings among `children` become text, never markup. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const session = { key: "", model: null };

/** Calls the server. A failure throws an Error that has the cause, and the server's `code`. */
export async function call(path, options = {}) {
  const headers = session.key ? { Authorization: `Bearer ${session.key}` } : {};
  const reply = await fetch(path, { ...options, headers }).catch(() => {
    throw new Error("The server did not answer.");
  });
  if (reply.ok) return reply;
  const { detail, code } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The server answered ${reply.status}.`), { code });
}

export const percent = (share) => `${Math.round(share * 100)}%`;
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Gives each act its own hue. Steps of the golden angle keep neighbours far apart. */
function tinted(act, node) {
  const place = session.model.labels.findIndex((label) => label.name === act);
  node.style.setProperty("--hue", 310 - place * 137.5);
  return node;
}

export const meaning = (act) => session.model.labels.find((label) => label.name === act)?.description ?? "";
export const chip = (act) => tinted(act, element("span", { className: "act", title: meaning(act) }, act));

export function bar(act, share, figure) {
  const fill = tinted(act, element("i"));
  fill.style.setProperty("--share", share);
  return element("li", { className: "bar" }, element("span", { title: act }, act), fill, element("span", {}, figure));
}
