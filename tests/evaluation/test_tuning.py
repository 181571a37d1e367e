import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from matinee import MatineeError
from matinee.data.sources import read_dataset
from matinee.evaluation import tune, tuning
from matinee.evaluation.splits import Split

pytest.importorskip("optuna")


def test_the_best_trial_wins_and_held_out_ratings_play_no_part(folder, caplog):
    data = read_dataset(folder)
    best = tune(data, "als", trials=4)
    trials = caplog.messages[:-1]
    assert len(trials) == 5
    assert caplog.messages[-1].endswith(max(trials).removeprefix("ndcg"))

    rows = data.ratings
    numbered = replace(rows, values=np.arange(len(rows.values), dtype="f4"))
    (fold,) = Split().of(replace(data, ratings=numbered), 0)
    values = rows.values.copy()
    values[fold.test["rating"].cast(int)] = 5
    caplog.clear()
    assert tune(replace(data, ratings=replace(rows, values=values)), "als", trials=4) == best
    assert caplog.messages[:-1] == trials


def test_a_trial_is_cut_short_when_time_is_up(ratings, monkeypatch, caplog):
    clock = SimpleNamespace(monotonic=itertools.count(step=100).__next__)
    monkeypatch.setattr(tuning, "time", clock)
    assert tune(ratings, "als", seconds=450, trials=3) == {"algorithm": "als"}
    assert len(caplog.messages) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithm": "popular"}, "no settings to tune"),
        ({"algorithm": "als", "metric": "rmse"}, "als has no rmse"),
        ({"algorithm": "als", "split": "k-fold"}, "none to tune on"),
        ({"algorithm": "als", "seconds": 0}, "seconds is 0"),
    ],
)
def test_bad_arguments_are_named(ratings, arguments, message):
    with pytest.raises(MatineeError, match=message):
        tune(ratings, **arguments)
