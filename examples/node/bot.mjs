// A bot that renews a subscription only after a clear yes. Start `turntag serve`, then run
//
//     node examples/node/bot.mjs [--stream] [URL]
//
// `--stream` uses the WebSocket in place of `fetch`. Node 20 needs `--experimental-websocket` for it.

import { createInterface } from "node:readline";
import { parseArgs } from "node:util";

import { HttpClient, StreamClient } from "./turntag.mjs";

const OFFER = "Shall I renew your plan for $24?";
const SURE_OF_A_YES = 0.8; // docs/accuracy.md#acting-on-a-yes

/** The bot's next line, and whether it is the last. */
function respond({ act, confidence }) {
  if (act === "affirm" && confidence >= SURE_OF_A_YES) return ["Your plan is renewed.", true];
  switch (act) {
    case "deny":
      return ["All right, I have changed nothing.", true];
    case "amend":
    case "handoff":
    case "complaint":
      return ["A colleague will take over from here.", true];
    case "hold":
    case "unsure":
      return [`There is no hurry. ${OFFER}`, false];
    default:
      return [`I need a clear yes or no. ${OFFER}`, false];
  }
}

const options = { stream: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const url = positionals[0] ?? "http://localhost:8000";
const Client = values.stream ? StreamClient : HttpClient;
const client = new Client(url, { apiKey: process.env.TURNTAG_API_KEY });
const conversationId = crypto.randomUUID();

let [line, done] = [OFFER, false];
console.log(line);
for await (const message of createInterface({ input: process.stdin })) {
  if (!message.trim()) continue;
  // The bot's lines go in too: they are what makes an "ok" a yes.
  await client.add(conversationId, line, "bot");
  [line, done] = respond(await client.add(conversationId, message, "user"));
  console.log(line);
  if (done) break;
}
client.close();
process.stdin.destroy();
