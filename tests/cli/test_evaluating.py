import json
import re
import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import matinee

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
BRIEF = {"train": ("--iterations", 40), "evaluate": ("--iterations", 40), "tune": ("--trials", 1)}


def test_the_tutorial_runs(run, folder, tmp_path):
    for extra in ("tensorflow", "optuna"):
        pytest.importorskip(extra)
    shutil.copytree(folder, tmp_path / "ml-latest-small")
    text, printed = TUTORIAL.read_text("utf-8"), ""
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, {})
        for line in re.findall(r"^matinee (.*)", code.replace("\\\n", ""), re.MULTILINE):
            words = shlex.split(line)
            answer = run(*words, *BRIEF.get(words[0], ()))
            printed += answer.out + answer.err
    figure = matinee.load("classic.matinee").info()["all_cells"]
    assert f"The recipe's own figure for classic is {figure:,.2f}" in printed
    assert "Classic tuned" in printed
    assert list(tmp_path.glob("logs/classic/events.*"))


def test_every_format_gives_the_same_figures(run, folder, tmp_path):
    words = "evaluate", folder, "--algorithm", "als", "--factors", 8, "-k", 5
    ndcg = matinee.evaluate(folder, "als", factors=8, k=5).scores["ndcg"][0]
    assert re.search(rf"nDCG@5 +{ndcg:.4f}", run(*words).out)
    assert json.loads(run(*words, "--format", "json").out)["scores"][0]["ndcg"] == ndcg
    run(*words, "--out", "scores.json")
    assert json.loads((tmp_path / "scores.json").read_text())["scores"][0]["ndcg"] == ndcg
    run(*words, "--out", "scores.csv")
    assert pl.read_csv("scores.csv")["ndcg"][0] == pytest.approx(ndcg)


def test_train_takes_a_settings_file_and_options_outrank_it(run, folder, tmp_path):
    (tmp_path / "s.toml").write_text('algorithm = "als"\nfactors = 4\niterations = 2')
    run("train", folder, "--settings", "s.toml", "--iterations", 3, "--out", "model")
    assert matinee.load("model").info().items() >= {"factors": 4, "iterations": 3}.items()
    run("train", folder, "--settings", "s.toml", "--algorithm", "bayes", fails="als, not bayes")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\xff", "is not TOML"),
        (b"factors = 4", "names no algorithm"),
        (b'algorithm = "als"\nout = "elsewhere"', "no setting 'out'"),
        (b'algorithm = "als"\nfactors = "many"', "factors is 'many'"),
    ],
)
def test_a_bad_settings_file_is_explained(run, folder, tmp_path, content, message):
    (tmp_path / "s.toml").write_bytes(content)
    for command in ("train", "evaluate"):
        run(command, folder, "--settings", "s.toml", fails=message)


def test_a_slip_does_not_overwrite_the_data(run, folder):
    run("evaluate", folder, "--report", "ratings.csv", fails="ends in .html")
    run("tune", folder, "--out", "ratings.csv", fails="ends in .toml")
