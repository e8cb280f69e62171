// Two ways to reach a turntag server, both with safe retries. They need no package.
// Await each `add` of a conversation before its next. Different conversations may overlap.

import { setTimeout as sleep } from "node:timers/promises";

const TRANSIENT_STATUSES = [429, 502, 503, 504];
const TRANSIENT_CODES = ["overloaded", "store_full", "store_unavailable"];

/** A refusal that another attempt would get too. */
export class Refusal extends Error {
  constructor({ code, detail }) {
    super(detail);
    this.code = code;
  }
}

class Client {
  constructor(url, { apiKey, timeoutMs = 10_000, retries = 5 } = {}) {
    Object.assign(this, { url: url.replace(/\/$/, ""), apiKey, timeoutMs, retries });
  }

  /** Labels an utterance. Every attempt has the same id, so the server stores it only once. */
  async add(conversationId, text, speaker, utteranceId = crypto.randomUUID()) {
    const utterance = { text: text.toWellFormed(), speaker, utterance_id: utteranceId };
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.send(conversationId, utterance);
      } catch (error) {
        if (error instanceof Refusal || attempt >= this.retries) throw error;
      }
      await sleep(Math.min(125 * 2 ** attempt * (1 + Math.random()), 10_000));
    }
  }

  close() {}
}

/** Sends a request for each utterance. */
export class HttpClient extends Client {
  async send(conversationId, utterance) {
    const path = `/conversations/${encodeURIComponent(conversationId)}/utterances`;
    const headers = { "Content-Type": "application/json" };
    if (this.apiKey) headers.Authorization = `Bearer ${this.apiKey}`;
    const response = await fetch(this.url + path, {
      method: "POST",
      headers,
      body: JSON.stringify(utterance),
      signal: AbortSignal.timeout(this.timeoutMs),
    });
    if (response.ok) return response.json();
    // A proxy's error is not JSON.
    const error = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
    throw TRANSIENT_STATUSES.includes(response.status) ? new Error(error.detail) : new Refusal(error);
  }
}

/** Sends all conversations over one WebSocket, and opens another if that one fails. */
export class StreamClient extends Client {
  #stream;

  send(conversationId, utterance) {
    const frame = JSON.stringify({ conversation_id: conversationId, ...utterance });
    // A larger frame would close the socket, and so fail the other conversations too.
    if (Buffer.byteLength(frame) > 256 * 1024) {
      throw new Refusal({ code: "too_large", detail: "The utterance is larger than 256 KB." });
    }
    if (!this.#stream || this.#stream.closed) this.#stream = new Stream(this);
    return this.#stream.send(frame);
  }

  close() {
    this.#stream?.close("was closed");
  }
}

/** One WebSocket. The server answers its frames in order. */
class Stream {
  closed = false;
  #waiting = [];

  constructor({ url, apiKey, timeoutMs }) {
    const key = apiKey ? ["turntag", `bearer.${Buffer.from(apiKey).toString("base64url")}`] : [];
    this.timeoutMs = timeoutMs;
    this.socket = new WebSocket(`${url.replace(/^http/, "ws")}/stream`, key);
    this.opened = new Promise((resolve) => (this.socket.onopen = resolve));
    this.socket.onmessage = ({ data }) => this.#waiting.shift()?.resolve(JSON.parse(data));
    this.socket.onerror = () => this.close("failed: check the URL and the API key");
    this.socket.onclose = ({ code }) => this.close(`closed with code ${code}`);
  }

  async send(frame) {
    const timer = setTimeout(() => this.close("timed out"), this.timeoutMs);
    const reply = await new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.opened.then(() => this.socket.send(frame));
    }).finally(() => clearTimeout(timer));
    if (!reply.error) return reply;
    const { code, detail } = reply.error;
    throw TRANSIENT_CODES.includes(code) ? new Error(detail) : new Refusal(reply.error);
  }

  close(cause) {
    if (this.closed) return;
    this.closed = true;
    for (const { reject } of this.#waiting.splice(0)) reject(new Error(`The socket ${cause}.`));
    this.socket.close();
  }
}
