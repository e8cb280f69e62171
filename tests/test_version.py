import tomllib
from pathlib import Path

from typer.testing import CliRunner

from turntag.cli import app


def test_the_command_names_the_release():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    result = CliRunner().invoke(app, ["--version"])
    assert (result.exit_code, result.stdout) == (0, f"turntag {project['project']['version']}\n")
