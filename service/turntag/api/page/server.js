// Calls to the server.

const PATIENCE_MS = 5000;

/** The API key, and the chosen model as `GET /models` describes it. */
export const session = { key: "", model: null };

/**
 * Resolves to the reply's body, as a Blob. A failure throws an Error with the fields of the
 * server's own error, such as `code`.
 */
export async function call(path, { patienceMs = PATIENCE_MS, signal, ...request } = {}) {
  const headers = session.key ? { Authorization: `Bearer ${session.key}` } : {};
  const signals = [AbortSignal.timeout(patienceMs), signal].filter(Boolean);
  let reply, body;
  try {
    reply = await fetch(path, { ...request, headers, signal: AbortSignal.any(signals) });
    body = await reply.blob();
  } catch {
    throw new Error("The server did not answer.");
  }
  if (reply.ok) return body;
  const { detail, ...fields } = await json(body).catch(() => ({}));
  throw Object.assign(new Error(detail ?? `The server answered ${reply.status}.`), fields);
}

export const json = async (body, reviver) => JSON.parse(await body.text(), reviver);

/** Whether the server refused what was sent, so that sending it again cannot help. */
export const isRefusal = (error) => ["invalid_input", "too_large"].includes(error.code);

export const randomId = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
