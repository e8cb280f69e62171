"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.servers import Server, environment
from turntag import Tagger

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# Left to itself, curl succeeds whatever the server answers.
SHELL = 'set -euo pipefail; curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, code) for language, code in blocks if language in ("sh", "python")]


def anchors(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def default_server():
    with Server() as running:
        yield running


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, default_server, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    variables = environment() | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "OMP_NUM_THREADS": "1",
    }
    python = ""
    for language, example in examples(page):
        code = example.replace("localhost:8000", f"localhost:{default_server.port}")
        if language == "python":  # A block may use what those before it defined.
            python += code
        else:
            run(["bash", "-c", SHELL + code], tmp_path, variables)
    run([sys.executable, "-c", python], tmp_path, variables)


def run(command, folder, variables):
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_each_act_of_chat_has_an_example_that_gets_it():
    table = (ROOT / "docs/models.md").read_text(encoding="utf-8").split("## The acts")[1]
    listed = dict(re.findall(r"^\| `(\w+)` \| .* \| (.*) \|$", table.split("##")[0], re.MULTILINE))
    tagger = Tagger.load("chat")
    assert [tagger.label([text])[0].act for text in listed.values()] == list(listed)
    assert list(listed) == tagger.model.acts
