import os

import pytest

from matinee import MatineeError
from matinee.files import replacing


def write(path, text):
    with replacing(path) as draft:
        draft.write_text(text)


def test_an_interrupted_write_leaves_only_the_earlier_file(tmp_path):
    path = tmp_path / "new" / ("long" * 62)
    write(path, "earlier")

    def interrupted():
        with replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


@pytest.mark.skipif(os.name != "posix", reason="needs links, modes and pipes")
def test_links_modes_and_pipes_survive(tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    with replacing(link) as draft:
        draft.write_text("later")
        assert draft.stat().st_mode & 0o777 == 0o600
    assert (private.read_text(), private.stat().st_mode & 0o777) == ("later", 0o600)
    os.mkfifo(pipe)
    with pytest.raises(MatineeError, match="not a plain file"):
        write(pipe, "later")
    assert pipe.is_fifo()
