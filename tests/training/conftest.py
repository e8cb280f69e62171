import sys

import pytest

from turntag.cli import main


@pytest.fixture(autouse=True)
def _own_checkpoints(tmp_path, monkeypatch):
    monkeypatch.setattr("turntag_training.learn.user_cache_path", lambda _: tmp_path / "cache")


@pytest.fixture(autouse=True, scope="package")
def _one_thread():
    import torch

    torch.set_num_threads(1)


@pytest.fixture
def quiet():
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(quiet=True), disable=True)


@pytest.fixture
def turntag(monkeypatch, capsys):
    """Runs the command in this process. Returns what it printed, then any error it ended with."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["turntag", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        return printed.out + printed.err + str(ended.value.code or "")

    return run


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A folder that stands for a model on Hugging Face."""
    for module in ("data.vectors", "model.encoders.transformer"):
        monkeypatch.setattr(f"turntag_training.{module}.hf_hub_download", lambda _, f: tmp_path / f)
    return tmp_path
