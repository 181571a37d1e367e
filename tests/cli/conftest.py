import sys
from types import SimpleNamespace

import pytest

from matinee.cli import main
from matinee.notes import logger


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run the `matinee` command in this process, in an empty folder. `fails` is its message."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logger, "handlers", [])
    monkeypatch.setattr(logger, "propagate", True)

    def run(*words, fails=None):
        monkeypatch.setattr(sys, "argv", ["matinee", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        if fails:
            assert stop.value.code
            assert fails in f"{stop.value.code}{err}"
            assert not out
        else:
            assert not stop.value.code, err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def model(trained, home):
    """A default model, as `matinee train` leaves it."""
    trained("bayes").save(home / "default.matinee")
    return trained("bayes")
