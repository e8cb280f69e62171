"""Runs the files in `frameworks` in the environment that has LangGraph and Pipecat."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".venv-examples" / "bin" / "python"
# LangChain reports to LangSmith if any of these says so. Pipecat reports only when given a tracer.
NO_REPORTS = {
    f"{product}_{name}": "false"
    for product in ("LANGSMITH", "LANGCHAIN")
    for name in ("TRACING", "TRACING_V2")
}


@pytest.mark.parametrize("framework", ["langgraph", "pipecat"])
def test_the_example_works_in_its_framework(framework):
    if not PYTHON.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("`make test` makes .venv-examples.")
    cases = Path(__file__).with_name("frameworks") / f"{framework}_cases.py"
    command = [PYTHON, "-m", "pytest", "--noconftest", "-p", "no:cacheprovider", cases]
    command += ["-W", "ignore:'audioop' is deprecated"]  # Pipecat imports it.
    variables = os.environ | NO_REPORTS
    done = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
