"""`--engine ray`, on a real Ray that each test's own process starts on loopback."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow
import pytest
from pyarrow import parquet

TURNTAG = str(Path(sys.executable).with_name("turntag"))
TEXTS = ["Hello", "Shall I book it?", "ok", "no", "Thanks. Bye!", "what?", ""]

INSPECT = """
import json
from turntag.errors import InvalidInputError
from turntag.transcripts import Columns, Source
from turntag.transcripts.ray.cluster import ray_cluster

seen = {}
try:
    with ray_cluster():
        import ray
        import psutil  # Ray brings it.
        from ray._common.usage.usage_lib import usage_stats_enabled
        from turntag.transcripts.ray.engine import RayTranscripts

        family = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [socket for process in family for socket in process.net_connections()]
        seen["hosts"] = [socket.laddr.ip for socket in sockets if socket.status == "LISTEN"]
        seen["programs"] = [" ".join(process.cmdline()[:3]) for process in family]
        seen["reports"] = usage_stats_enabled()
        RayTranscripts([Source("a.jsonl", b'{"text": "a"}\\n{')], Columns(), print)
except InvalidInputError as error:
    print(json.dumps(seen | {"error": str(error)}))
"""


@pytest.fixture
def run():
    """Ray's sockets need a shorter path than `tmp_path`."""
    with TemporaryDirectory(dir="/tmp") as folder:
        environment = os.environ | {"RAY_TMPDIR": folder, "RAY_ADDRESS": ""}

        def run(*command):
            result = subprocess.run(command, env=environment, capture_output=True, text=True)
            assert result.returncode == 0, result.stderr
            return [json.loads(line) for line in result.stdout.splitlines()]

        yield run


def test_rows_equal_the_local_engines_across_files_and_blocks(label, run):
    pick = random.Random(0).choice
    rows = [
        {"chat_id": pick(range(40)), "role": pick("ab"), "text": pick(TEXTS), "index": n}
        for n in range(9000)
    ]
    parquet.write_table(pyarrow.Table.from_pylist(rows[:5000]), "a.parquet", row_group_size=700)
    messages = {"messages": [{"role": "user", "content": "Hi", "meta": {"k": [1]}}]}
    Path("b.jsonl").write_text("\n".join(map(json.dumps, rows[5000:])))
    Path("c.jsonl").touch()
    Path("d.jsonl").write_text(json.dumps(messages))
    arguments = ["a.parquet", "b.jsonl", "c.jsonl", "d.jsonl", "--split"]
    local, spread = label(*arguments), run(TURNTAG, "label", *arguments, "--engine", "ray")
    confidences = [row.pop("confidence") for row in local]
    assert [row.pop("confidence") for row in spread] == pytest.approx(confidences, abs=1e-3)
    assert spread == local


def test_a_private_ray_stays_on_this_machine_and_passes_errors_on(run):
    [seen] = run(sys.executable, "-c", INSPECT)
    assert seen["hosts"]
    assert set(seen["hosts"]) <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert any("raylet" in program for program in seen["programs"])
    assert not any("dashboard.py" in program for program in seen["programs"])
    assert not seen["reports"]
    assert seen["error"].startswith("a.jsonl, line 2: Not valid JSON")
