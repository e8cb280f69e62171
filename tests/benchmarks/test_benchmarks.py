"""The benchmark runs and reports. Nothing here depends on how fast anything is."""

import json
import re
import subprocess
import sys
from zipfile import ZipFile

import pytest

from benchmarks.bench import Bench
from benchmarks.peer import ROOT, Peer
from benchmarks.sections.servers import check_answers
from benchmarks.workload import Workload
from benchmarks.wrk import UNIQUE, Traffic
from tests.support.servers import environment, wait_until

TEXTS = ["Hello.", "Shall I book a table for two?", "ok", "It is booked. Anything else?", "No, bye"]
UTTERANCES = [{"text": text, "speaker": "ab"[at % 2]} for at, text in enumerate(TEXTS)]


@pytest.fixture
def bench(tmp_path):
    return Bench(Workload([UTTERANCES]), tmp_path, seconds=1, rounds=1, scale=1, device="cpu")


def test_a_run_replaces_the_results_of_a_page(tmp_path):
    turns = [{"utterance": row["text"], "speaker": row["speaker"]} for row in UTTERANCES]
    with ZipFile(tmp_path / "sgd.zip", "w") as corpus:
        corpus.writestr("test/dialogues_001.json", json.dumps([{"turns": turns}] * 3))
    page = tmp_path / "page.md"
    page.write_text("Before\n<!-- results -->\nStale\n<!-- end of results -->\nAfter\n")

    options = ["--seconds=1", "--rounds=1", "--scale=0.001", f"--write={page}"]
    command = [sys.executable, "-m", "benchmarks", "bulk", *options]
    subprocess.run(command, cwd=ROOT, env=environment(data=tmp_path), check=True)

    written = page.read_text()
    assert written.startswith("Before\n<!-- results -->\n")
    assert written.endswith("<!-- end of results -->\nAfter\n")
    assert "Stale" not in written
    assert "15 utterances" in written
    assert re.search(r"\| `/batch`, NDJSON \| 50 \| [\d,]+ \|", written)


def test_the_ordinary_export_gives_our_answers(bench, redis):
    from benchmarks.networks import OrdinaryModel

    export = OrdinaryModel().export(bench.folder / "export")
    with Peer(bench, "plain_fastapi", export=export, redis_url=redis.url) as peer:
        check_answers(bench, peer, history=True)
        # The third text is "ok", which the peer will take for the answer to this offer.
        peer.ask(("check-2", {"text": "Shall I book it?", "speaker": "b"}))
        with pytest.raises(RuntimeError, match="A peer answered"):
            check_answers(bench, peer, history=False)


def test_only_200_counts_and_no_id_is_sent_twice(bench, server, conversation_id):
    fine = (conversation_id, {"text": "ok", "utterance_id": UNIQUE})
    traffic = Traffic(bench.folder, [fine, (conversation_id, {"text": " "})])

    def five_are_stored():
        return server.http.get(f"/conversations/{conversation_id}").json().get("next_index", 0) >= 5

    load = traffic.send_during(lambda: wait_until(five_are_stored), server.port, connections=1)
    assert load.failures >= 4
    assert load.rate > 0
