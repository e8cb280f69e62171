from zipfile import ZipFile

import pytest

from tests.training.conftest import _one_thread, _own_checkpoints, turntag

__all__ = ["_one_thread", "_own_checkpoints", "turntag"]


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """Writes a corpus's zip into a data folder of this test's own."""
    monkeypatch.setenv("TURNTAG_DATA", str(tmp_path))

    def write(name, files):
        with ZipFile(tmp_path / f"{name}.zip", "w") as zipped:
            for path, content in files.items():
                zipped.writestr(path, content)

    return write
