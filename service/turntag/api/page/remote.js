import { call, json, randomId, session } from "./server.js";

const SHOWN_ACTS = 5;
// Far past the server's limit. It may hang up on such a request, which would pass for an outage.
const MAX_SENT_LENGTH = 40_000;

/** A conversation as the server stores it. */
export class RemoteConversation {
  #path = `conversations/playground-${randomId()}${randomId()}`;
  #model = session.model;
  #query = new URLSearchParams({ model: this.#model.name });
  #ended = new AbortController();
  #length = 0;
  /** The turns and drafts that the server has answered. */
  told = new WeakSet();

  get ended() {
    return this.#ended.signal.aborted;
  }

  /** Resolves to the turn's label. The error "index_mismatch" means that it must begin anew. */
  async label({ speaker, text }, { commit }) {
    if (text.length > MAX_SENT_LENGTH) {
      throw Object.assign(new Error("The text is too long."), { code: "too_large" });
    }
    const body = JSON.stringify({ speaker, text, commit, top_k: SHOWN_ACTS, expected_index: this.#length });
    const request = { method: "POST", body, signal: this.#ended.signal };
    const label = await json(await call(`${this.#path}/utterances?${this.#query}`, request));
    if (label.model_version !== this.#model.version) {
      throw Object.assign(new Error("The model has changed."), { code: "index_mismatch" });
    }
    if (commit) this.#length++;
    return label;
  }

  /** Drops the answers still to come, and has the server forget the conversation. */
  end() {
    this.#ended.abort();
    // If this fails, the conversation expires by itself.
    call(`${this.#path}?${this.#query}`, { method: "DELETE", keepalive: true }).catch(() => {});
  }
}
