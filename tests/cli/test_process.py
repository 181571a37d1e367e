"""What only a real process shows: pipes, signals, terminals and imports."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from subprocess import PIPE

import pytest

from matinee.models import DEFAULT

pty = pytest.importorskip("pty")
MATINEE = [sys.executable, "-m", "matinee"]


@pytest.fixture
def terminal(monkeypatch):
    """The end that a user sees and types at, and the end that a program is given."""
    monkeypatch.setenv("TERM", "xterm")
    screen, device = pty.openpty()
    with os.fdopen(screen, "r+b", 0) as screen, os.fdopen(device, "r+b", 0) as device:
        yield screen, device


def shown(screen, until=None):
    text = b""
    with suppress(OSError):  # which is how Linux ends a terminal
        while not (until and until in text) and (more := screen.read(4096)):
            text += more
    return text.decode(errors="replace")


def test_a_closed_pipe_ends_the_command_quietly(model):
    command = [*MATINEE, "recommend", "--all", "-n", "200", "--format", "csv"]
    with subprocess.Popen(command, stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline().startswith(b"userId,")
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


def test_ctrl_c_in_training_keeps_the_previous_model(model, folder, home, terminal):
    screen, device = terminal
    before = (home / "default.matinee").read_bytes()
    command = [*MATINEE, "train", folder, "--algorithm=bayes", "--iterations=100000"]

    def as_in_a_shell():  # A job in the background inherits an ignored SIGINT.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=device, preexec_fn=as_in_a_shell) as process:
        device.close()
        assert "bayes" in shown(screen, until=b"bayes")
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in shown(screen)
    assert process.returncode == 130
    assert (home / "default.matinee").read_bytes() == before


def test_ctrl_c_while_the_libraries_load_is_quiet():
    script = """
import sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "polars":
        raise KeyboardInterrupt

sys.addaudithook(interrupt)
from matinee.cli import main
main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


@pytest.mark.parametrize("threads", ["abc", "0", "-1"])
def test_a_bad_number_of_threads_is_named(model, threads, monkeypatch):
    monkeypatch.setenv("MATINEE_THREADS", threads)
    done = subprocess.run([*MATINEE, "info"], capture_output=True, text=True)
    assert done.stderr.startswith(f"Error: MATINEE_THREADS is {threads!r}.")


def test_at_a_terminal_recommend_asks_for_the_user(model, terminal):
    screen, device = terminal
    with subprocess.Popen([*MATINEE, "recommend"], stdin=device, stderr=device, stdout=PIPE) as ask:
        device.close()
        assert "User id (1 to 300)" in shown(screen, until=b"300)")
        screen.write(b"7\n")
        table = ask.stdout.read().decode()
    assert f" {model.recommend(7)[0, 'title']} " in table.splitlines()[2]


def test_output_is_utf8_whatever_the_locale(model):
    plain = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "–" in subprocess.check_output([*MATINEE, "recommend", "--user=1"], env=plain).decode()


@pytest.mark.parametrize("who", ["--user=1", "--like=Film 1"])
def test_recommend_imports_nothing_that_only_training_or_serving_needs(trained, home, who):
    trained(DEFAULT).save(home / "default.matinee")
    command = [sys.executable, "-X", "importtime", "-m", "matinee", "recommend", who]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "polars" in imported
    heavy = "numba scipy pandas pyarrow matplotlib tensorflow fastapi ray optuna pooch requests"
    assert not imported & set(heavy.split())


@pytest.mark.parametrize("words", ["recommend --all --out lists.parquet", "export"])
def test_a_full_disk_under_parquet_gets_one_message(model, tmp_path, words):
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    command = [sys.executable, "-B", "-m", "matinee", *words.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit)
    (message,) = done.stderr.splitlines()
    assert message.startswith("Error: Could not write")
    assert not any(path.is_file() for path in tmp_path.rglob("*"))


def test_a_full_disk_under_the_curves_does_not_stop_training(tmp_path):
    script = """
import resource, matinee
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
with matinee.TensorBoard("logs") as board:
    for step in range(5000):
        board.figure("classic", "loss", step, 1.0)
"""
    command = [sys.executable, "-B", "-c", script]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    (message,) = done.stderr.splitlines()
    assert "The curves end here" in message
