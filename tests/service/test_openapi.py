"""The API reference describes the server as it is."""

import re
import subprocess
import sys
from pathlib import Path

from tests.support.servers import Server, environment
from turntag.errors import error_kinds
from turntag.settings import Settings

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


def test_schemathesis_finds_no_fault(main_bundle, tmp_path):
    # These routes take a file, so a body that fits the schema can rightly be refused.
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-path-regex = "^/transcripts"\n'
        "checks.positive_data_acceptance.enabled = false\n"
    )
    (tmp_path / "ndjson_as_text.py").write_text(
        'import schemathesis\nschemathesis.serializer.alias("application/x-ndjson", "text/plain")\n'
    )
    program = Path(sys.executable).with_name("schemathesis")
    options = "--max-examples 20 --generation-deterministic --request-timeout 60"
    with Server(model=f"chat={main_bundle}", api_keys="ann:key") as server:
        run = subprocess.run(
            [
                *(program, "run", f"{server.url}/openapi.json", *options.split()),
                *("--header", "Authorization: Bearer key", "--suppress-health-check", "all"),
            ],
            cwd=tmp_path,
            env=environment() | {"SCHEMATHESIS_HOOKS": "ndjson_as_text.py"},
            capture_output=True,
            text=True,
        )
        assert run.returncode == 0, run.stdout
        assert '"error"' not in server.log


def test_the_reference_page_loads_only_the_servers_own_files(memory_api):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', memory_api.http.get("/docs").text)
    assert addresses
    for address in addresses:
        assert memory_api.http.get(f"/{address}").status_code == 200


def test_the_manual_lists_every_route_code_and_setting(memory_api):
    manual = MANUAL.read_text()
    routes = memory_api.http.get("/openapi.json").json()["paths"]
    settings = [f"TURNTAG_{name.upper()}" for name in Settings.model_fields]
    assert [name for name in [*routes, *error_kinds(), *settings] if f"{name}`" not in manual] == []
