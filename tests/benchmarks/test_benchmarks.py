"""The benchmark runs and reports. Nothing here depends on how fast anything is."""

import json
import re
import subprocess
import sys
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from benchmarks.bench import Bench
from benchmarks.peer import ROOT, Peer
from benchmarks.report import Report
from benchmarks.sections.classifiers import score
from benchmarks.sections.servers import check_answers
from benchmarks.workload import Workload
from benchmarks.wrk import UNIQUE, Traffic
from tests.support.servers import environment, wait_until
from turntag import Tagger
from turntag_training.data.corpora.corpus import Dialog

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
    printed = subprocess.check_output(command, cwd=ROOT, env=environment(data=tmp_path), text=True)

    written = page.read_text()
    assert written.startswith("Before\n<!-- results -->\n")
    assert written.endswith("<!-- end of results -->\nAfter\n")
    assert "Stale" not in written
    assert "15 utterances" in written
    assert re.search(r"\| `/batch`, NDJSON \| 50 \| [\d,]+ \|", printed)
    assert "NDJSON" not in written
    assert "against `--workers 1`" in written


def test_the_ordinary_export_gives_our_answers(bench, redis):
    from benchmarks.networks import OrdinaryModel

    tagger = Tagger.load()
    export = OrdinaryModel().export(bench.folder / "export")
    with Peer(bench, "plain_fastapi", export=export, redis_url=redis.url) as peer:
        check_answers(bench, tagger, peer, history=True)


def test_a_peer_with_other_answers_is_refused(bench):
    tagger = Tagger.load()
    peer = SimpleNamespace(ask=lambda _: {"act": tagger.model.acts[0], "confidence": 0.9})
    with pytest.raises(RuntimeError, match="differ"):
        check_answers(bench, tagger, peer, history=False)


def test_a_classifier_is_scored_on_the_labelled_utterances():
    rows = [("a", "Hi", ()), ("b", "ok", ("affirm", "acknowledge")), ("a", "no", ("deny",))]
    assert score([Dialog.of(rows)], ["deny", "acknowledge", "affirm"]).accuracy == 0.5


def test_a_verdict_says_when_the_rounds_disagree():
    report = Report("make bench", page=None)
    report.target("Steady", [2.1, 2.2, 2.3], "at least", 2)
    report.target("Close", [1.9, 2.1, 2.3], "at most", 2)
    assert report.targets().splitlines()[-2:] == [
        "| Steady | 2.20 (2.10 to 2.30) | at least 2x | met |",
        "| Close | 2.10 (1.90 to 2.30) | at most 2x | **missed** in 2 of 3 rounds |",
    ]


def test_only_200_counts_and_no_id_is_sent_twice(bench, server, conversation_id):
    fine = (conversation_id, {"text": "ok", "utterance_id": UNIQUE})
    traffic = Traffic(bench.folder, [fine, (conversation_id, {"text": " "})])

    def five_are_stored():
        return server.http.get(f"/conversations/{conversation_id}").json().get("next_index", 0) >= 5

    load = traffic.send_during(lambda: wait_until(five_are_stored), server.port, connections=1)
    assert load.failures >= 4
    assert load.rate > 0
