"""examples/node, in Node, against a real server behind a relay that fails."""

import json
import os
import selectors
import socket
import socketserver
import subprocess
from pathlib import Path
from threading import Thread

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "node"
both_clients = pytest.mark.parametrize("kind", ["HttpClient", "StreamClient"])


class Relay(socketserver.BaseRequestHandler):
    """Passes bytes both ways. While there are `faults`, one takes the place of each label."""

    def handle(self):
        with (
            socket.create_connection(self.server.upstream) as upstream,
            selectors.DefaultSelector() as ends,
        ):
            ends.register(self.request, selectors.EVENT_READ, upstream)
            ends.register(upstream, selectors.EVENT_READ, self.request)
            while True:
                for end, _ in ends.select():
                    data = end.fileobj.recv(65536)
                    if b'"act"' in data and self.server.faults:
                        if self.server.faults.pop() == "hang":
                            self.request.recv(65536)
                        return
                    if not data:
                        return
                    end.data.sendall(data)


@pytest.fixture
def relay(server):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.upstream, relay.faults = ("127.0.0.1", server.port), []
        relay.url = f"http://127.0.0.1:{relay.server_address[1]}"
        Thread(target=relay.serve_forever, args=[0.01]).start()
        yield relay
        relay.shutdown()


def node(*arguments, **options):
    command = ["node", "--experimental-websocket", "--no-warnings", *arguments]
    return subprocess.check_output(command, cwd=EXAMPLE, text=True, timeout=90, **options)


def evaluate(kind, url, expression, **options):
    program = f"""
        import {{ {kind} }} from "./turntag.mjs";
        const client = new {kind}("{url}", {json.dumps(options)});
        console.log(JSON.stringify(await ({expression})));
        client.close();
    """
    return json.loads(node("--input-type=module", "--eval", program))


@pytest.mark.parametrize("flags", [[], ["--stream"]])
def test_the_bot_waits_and_then_renews(keyed_server, flags):
    typed = "Hold on a second.\n\nWhat does it cost?\nYes please\nThis comes too late.\n"
    variables = os.environ | {"TURNTAG_API_KEY": keyed_server.key}
    lines = node("bot.mjs", *flags, keyed_server.url, input=typed, env=variables).splitlines()
    starts = ["Shall I renew", "There is no hurry", "I need a clear", "Your plan is renewed"]
    assert [line[: len(start)] for line, start in zip(lines, starts, strict=True)] == starts


@both_clients
@pytest.mark.parametrize("fault", ["close", "hang"])
def test_an_utterance_whose_answer_was_lost_is_stored_once(
    server, relay, kind, fault, conversation_id
):
    relay.faults.append(fault)
    add = f'client.add("{conversation_id}", "hello")'
    reply = evaluate(kind, relay.url, add, timeoutMs=1000)
    assert (reply["index"], reply["replayed"]) == (0, True)
    assert server.say(conversation_id, "hello")["index"] == 1


@both_clients
def test_conversations_overlap_and_a_bad_utterance_fails_alone(relay, kind, conversation_id):
    relay.faults.append("close")
    talks = f"""Promise.all(["hello", " ", "x".repeat(300000), "ok"].map(async (text, at) => {{
        const id = "{conversation_id}/" + at;
        await client.add(id, "hello");
        const fields = (reply) => [reply.conversation_id === id, reply.index];
        return client.add(id, text).then(fields, (error) => error.code);
    }}))"""
    assert evaluate(kind, relay.url, talks) == [[True, 1], "invalid_input", "too_large", [True, 1]]
