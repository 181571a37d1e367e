"""Search for a model's settings, without a look at the ratings that `evaluate` holds out."""

import time
from dataclasses import fields
from typing import Any, Literal

from matinee.data.dataset import Dataset
from matinee.data.sources import USUAL, Columns, read_dataset
from matinee.data.tables import Source
from matinee.errors import MatineeError, require
from matinee.evaluation import metrics
from matinee.evaluation.comparing import LONGEST
from matinee.evaluation.splits import Kind, Split, check_count
from matinee.models import DEFAULT, settings_for
from matinee.models.training import Monitor
from matinee.notes import note
from matinee.recommender.training import train

Metric = Literal["rmse", "ndcg"]
RATERS = ("bayes", "classic")


def tune(
    data: Source | Dataset,
    algorithm: str = DEFAULT,
    *,
    metric: Metric | None = None,
    seconds: int = 300,
    trials: int = 100,
    split: Kind | None = None,
    held_out: float = Split.held_out,
    given: int | None = None,
    k: int = 20,
    seed: int = 0,
    movies: Source | None = None,
    liked: float | None = None,
    columns: Columns = USUAL,
) -> dict[str, Any]:
    """The best settings found, as arguments for `train` or as `settings` for `evaluate`.

    What `evaluate` would hold out with the same split and seed is set aside, and the rest is
    split again. The defaults are scored first, however long they take, and win unless beaten.
    """
    ranges = [f for f in fields(settings_for(algorithm, {})) if f.metadata["tune"]]
    metric = metric or ("rmse" if algorithm in RATERS else "ndcg")
    splitter = Split(split, held_out, given=given)
    if not ranges:
        raise MatineeError(f"{algorithm} has no settings to tune.")
    if metric not in metrics.BETTER:
        raise MatineeError(f"metric is {metric!r}. Expected rmse or ndcg.")
    if split == "k-fold":
        raise MatineeError("k-fold tests every rating, which leaves none to tune on. Try random.")
    check_count("seconds", seconds, 1, 1_000_000)
    check_count("trials", trials, 1, 100_000)
    check_count("k", k, 1, LONGEST)
    check_count("seed", seed, 0, 2**32 - 1)
    require("optuna", "tune")
    import optuna

    deadline = time.monotonic() + seconds
    if not isinstance(data, Dataset):
        data = read_dataset(data, movies, columns=columns, liked=liked, note=note)
    (outer,) = splitter.of(data, seed)
    (fold,) = splitter.of(outer.train, seed)

    class Clock(Monitor):
        def progress(self, stage: str, done: int, total: int) -> None:
            if done < total and time.monotonic() > deadline:
                raise optuna.TrialPruned

    def score(settings: dict[str, Any], monitor: Monitor) -> float:
        model = train(fold.train, algorithm=algorithm, seed=seed, monitor=monitor, **settings)
        stars = metrics.predictions(model, fold) if metric == "rmse" else None
        lists = metrics.lists(model, fold, k) if metric == "ndcg" else None
        sums = metrics.tally(fold, stars, lists, k).sum(axis=0)
        if not sums[1, metrics.TALLIED.index(metric)]:
            raise MatineeError(f"{algorithm} has no {metric} on this data. Try the other metric.")
        value = float(metrics.values(sums)[metrics.TALLIED.index(metric)])
        note(f"{metric} {value:.4f} with {_described(settings)}")
        return metrics.BETTER[metric] * value

    def attempt(trial: optuna.Trial) -> float:
        for f in ranges:
            suggest = trial.suggest_int if f.type in (int, int | None) else trial.suggest_float
            suggest(f.name, *f.metadata["tune"], log=f.metadata["tune"][0] > 0)
        return score(trial.params, Clock())

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    study.add_trial(optuna.trial.create_trial(value=score({}, Monitor())))
    study.optimize(attempt, trials, deadline - time.monotonic(), catch=MatineeError)
    note(
        f"Best on the inner split: {abs(study.best_value):.4f} with {_described(study.best_params)}"
    )
    return {"algorithm": algorithm, **study.best_params}


def _described(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name} {value:.4g}" for name, value in settings.items()) or "the defaults"
