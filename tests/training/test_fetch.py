from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from zipfile import ZipFile

import pytest

from turntag_training.data.corpora import mrda
from turntag_training.data.corpora.archive import Archive
from turntag_training.data.fetch import fetch


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """The URL of `tmp_path`. Corpora go to its folder `data`."""
    monkeypatch.setenv("TURNTAG_DATA", str(tmp_path / "data"))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_fetch_shows_the_licence_and_the_files_are_found_however_nested(tmp_path, mirror, turntag):
    with ZipFile(tmp_path / "inner.zip", "w") as inner:
        inner.writestr("mrda_data/val/Bed003.txt", "me1|hi.|S|s|s\n")
    with ZipFile(tmp_path / "mrda.zip", "w") as outer:
        outer.write(tmp_path / "inner.zip", "MRDA-master/inner.zip")
    printed = turntag("fetch", "mrda", "--mirror", mirror)
    assert "Licence: CC BY 4.0" in printed
    assert "100%" in printed
    assert mrda.meetings() == {"Bed003": [("me1", "hi.", "S", "s", "s")]}


@pytest.mark.parametrize(("served", "cause"), [("other.zip", "404"), ("mrda.zip", "not a zip")])
def test_a_failed_download_leaves_nothing(tmp_path, mirror, turntag, served, cause):
    (tmp_path / served).write_text("<html>Please sign in</html>")
    printed = turntag("fetch", "mrda", "--mirror", mirror)
    assert cause in printed
    assert f"put a zip of it at {tmp_path / 'data/mrda.zip'}" in printed
    assert not list((tmp_path / "data").iterdir())


def test_plain_files_are_kept_as_one_zip(tmp_path, mirror, quiet):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "dev.txt").write_text(name)
    archive = Archive("pair", "", "", (f"{mirror}/a/dev.txt", f"{mirror}/b/dev.txt"))
    fetch(archive, quiet)
    assert [archive.text("a/dev.txt"), archive.text("b/dev.txt")] == ["a", "b"]
