import { call, session } from "./common.js";

const MAX_FRAME_BYTES = 256 * 1024; // A longer frame would make the server close the socket.
const TOO_LONG = { error: { code: "invalid_input", detail: "The text is too long." } };
const NO_ANSWER = { error: { detail: "The server did not answer. Type to connect again." } };

/** One conversation on the server, over a WebSocket that answers frames in the order sent. */
export class Stream {
  #path;
  #query = new URLSearchParams({ model: session.model.name });
  #socket;
  #opened;
  #waiting = [];

  constructor() {
    const id = crypto.getRandomValues(new BigUint64Array(2)).join("");
    this.#path = `conversations/playground-${id}`;
    const url = new URL(`${this.#path}/stream?${this.#query}`, location);
    url.protocol = url.protocol.replace("http", "ws");
    // A browser cannot set a WebSocket's headers, so the key goes as a subprotocol, in base64url.
    const key = btoa(session.key).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
    this.#socket = new WebSocket(url, key ? ["turntag", `bearer.${key}`] : ["turntag"]);
    this.#opened = new Promise((resolve) => (this.#socket.onopen = resolve));
    this.#socket.onmessage = ({ data }) => this.#waiting.shift()?.(JSON.parse(data));
    this.#socket.onclose = () => this.#waiting.splice(0).forEach((answer) => answer(NO_ANSWER));
  }

  get closed() {
    return this.#socket.readyState > WebSocket.OPEN;
  }

  /** Resolves to the frame's label, or to `{error}`. */
  async send(frame) {
    const json = JSON.stringify(frame);
    if (new Blob([json]).size > MAX_FRAME_BYTES) return TOO_LONG;
    this.#opened.then(() => this.#socket.send(json));
    return new Promise((answer) => this.#waiting.push(answer));
  }

  /** Drops the answers still to come, and has the server forget the conversation. */
  end() {
    this.#waiting = [];
    this.#socket.close();
    // If this fails, the conversation expires by itself.
    call(`${this.#path}?${this.#query}`, { method: "DELETE", keepalive: true }).catch(() => {});
  }
}
