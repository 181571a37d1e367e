import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from matinee.data import releases
from matinee.data.sources import read_dataset
from matinee.errors import MatineeError


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The zip of a tiny ml-1m, on a loopback server that stands in for GroupLens's."""
    path = tmp_path / "ml-1m.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("ml-1m/ratings.dat", "1::7::5::900000000\n")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MATINEE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(releases, "URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setitem(releases.CHECKSUMS, "ml-1m", hashlib.sha256(path.read_bytes()).hexdigest())
    yield path
    server.shutdown()
    server.server_close()


def test_a_release_is_fetched_once_with_its_terms(served):
    notes = []
    assert read_dataset("ml-1m", note=notes.append).ratings.values.tolist() == [5]
    served.unlink()
    assert read_dataset("ml-1m", note=notes.append).ratings.values.tolist() == [5]
    assert notes == [releases.TERMS]


def test_a_changed_release_is_not_kept(served):
    served.write_bytes(b"a newer release")
    with pytest.raises(MatineeError, match=r"checksum.*by hand.*sample"):
        read_dataset("ml-1m")
    assert not list(releases.cached("ml-1m").parent.iterdir())


def test_a_failed_download_gives_the_cause_and_the_ways_round(served):
    served.unlink()
    with pytest.raises(MatineeError, match=r"404.*by hand.*sample"):
        read_dataset("ml-1m")


def test_a_mistyped_name_lists_the_releases():
    with pytest.raises(MatineeError, match="sample, ml-latest-small, ml-100k"):
        read_dataset("ml-2m")
