import json
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from scipy.stats import sem
from sklearn.metrics import mean_absolute_error, ndcg_score, root_mean_squared_error

import matinee
from matinee import MatineeError
from matinee.models import DEFAULT

BRIEF = {"algorithm": "bayes", "iterations": 20}


@pytest.fixture(scope="module")
def parts(ratings):
    """User 1 and film 7 are in the test part alone."""
    lots = np.random.default_rng(0).random(len(ratings))
    held = (ratings["userId"] == 1) | (ratings["movieId"] == 7) | pl.Series(lots < 0.2)
    return ratings.filter(~held), ratings.filter(held)


@pytest.fixture(scope="module")
def found(parts):
    return matinee.evaluate(parts[0], ["als"], settings=BRIEF, test=parts[1], k=10, seed=3)


@pytest.fixture(scope="module")
def model(parts):
    return matinee.train(parts[0], seed=3, **BRIEF)


def scores(found, algorithm):
    return found.scores.row(by_predicate=pl.col("algorithm") == algorithm, named=True)


def test_rating_metrics_agree_with_scikit_learn(found, model, parts):
    given, stars, row = parts[1]["rating"], model.predict(parts[1]), scores(found, "bayes 1")
    assert row["rmse"] == pytest.approx(root_mean_squared_error(given, stars["predicted"]))
    assert row["mae"] == pytest.approx(mean_absolute_error(given, stars["predicted"]))
    inside = (stars["low"] <= given) & (given <= stars["high"])
    assert row["interval_coverage"] == pytest.approx(inside.mean())
    guess = np.full(len(given), parts[0]["rating"].mean())
    assert scores(found, "mean")["rmse"] == pytest.approx(root_mean_squared_error(given, guess))
    assert scores(found, "als")["rmse"] is None

    bins = found.calibration.filter(algorithm="bayes 1")
    assert bins["predicted"].is_sorted()
    assert bins["ratings"].dot(bins["rating"]) == pytest.approx(given.sum())


def test_list_metrics_agree_with_dense_matrices(found, model, parts):
    def dense(frame, name):
        cells = np.zeros((301, 401))
        cells[frame["userId"], frame["movieId"]] = frame[name]
        return cells

    lists, row = model.recommend_all(10), scores(found, "bayes 1")
    given, ranks = dense(parts[1], "rating"), dense(lists, "rank")
    users = (given >= 4).any(axis=1)
    liked, listed = given[users] >= 4, ranks[users] > 0
    ndcg = [
        ndcg_score([truth], [np.where(rank > 0, -rank, -99)], k=10) if rank.any() else 0
        for truth, rank in zip(liked, ranks[users], strict=True)
    ]
    hits = (liked & listed).sum(axis=1)
    audience = np.bincount(parts[0]["movieId"])[lists["movieId"]]
    expected = {
        "ndcg": np.mean(ndcg),
        "recall": np.mean(hits / liked.sum(axis=1)),
        "precision": hits.mean() / 10,
        "hit_rate": np.mean(hits > 0),
        "disliked": np.mean(given[(ranks > 0) & (given > 0)] <= 2.5),
        "catalogue_coverage": lists["movieId"].n_unique() / parts[0]["movieId"].n_unique(),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    assert row["novelty"] == pytest.approx(-np.log2((audience + 1) / 300).mean(), rel=0.01)
    assert row["ndcg_high"] - row["ndcg_low"] == pytest.approx(2 * 1.96 * sem(ndcg), rel=0.1)


def test_nobody_is_passed_over_in_silence(found, parts):
    assert found.facts["test_ratings"] == len(parts[1])
    assert found.groups.filter(algorithm="als")["users"].sum() == parts[1]["userId"].n_unique()
    assert "Test users that the data lacks, who get no list and score 0 for it: 1." in found.notes
    strange = len(parts[1].join(parts[0], "movieId", "anti"))
    assert any("film that nobody" in n and n.endswith(f": {strange}.") for n in found.notes)


def test_testing_on_training_rows_is_pointed_out(ratings):
    notes = matinee.evaluate(ratings, "popular", test=ratings[:30]).notes
    assert any("also in training" in note and note.endswith(": 30.") for note in notes)


def test_the_paired_comparison_tells_a_gain_from_noise(ratings):
    twins = matinee.evaluate(ratings, settings=[BRIEF, BRIEF])
    verdicts = {row[1:3]: row[-1] for row in twins.comparisons.filter(metric="rmse").rows()}
    assert verdicts["bayes 1", "mean"]
    assert not verdicts["bayes 1", "bayes 2"]


def test_a_handful_of_users_proves_nothing(ratings):
    few = matinee.evaluate(ratings.filter(pl.col("userId") <= 3), "als")
    assert not few.comparisons["beyond_noise"].any()


@pytest.mark.parametrize("split", ["random", "k-fold", "cutoff", "newcomers"])
def test_a_model_beats_the_mean_on_every_split(ratings, split):
    found = matinee.evaluate(ratings, settings=BRIEF, split=split, folds=2)
    assert scores(found, "bayes 1")["rmse"] < scores(found, "mean")["rmse"]
    assert found.curves["step"].to_list() == list(range(1, 21))


def test_by_default_the_default_model_stands_beside_the_baselines(ratings):
    assert matinee.evaluate(ratings).scores["algorithm"].to_list() == [DEFAULT, "popular", "mean"]


def test_a_watch_log_has_list_metrics_alone(ratings, tmp_path):
    found = matinee.evaluate(ratings.drop("rating"), "als")
    rows = json.loads(found.to_json(), parse_constant=pytest.fail)["scores"]
    assert [(row["rmse"], row["ndcg"] is None) for row in rows] == [(None, n > 1) for n in range(3)]
    found.report(tmp_path / "report.html")
    assert "RMSE" not in (tmp_path / "report.html").read_text("utf-8")


def test_the_report_is_self_contained_and_names_stay_text(ratings, tmp_path):
    settings = tmp_path / "$_&amp;$.toml"
    settings.write_text('algorithm = "bayes"\niterations = 5')
    found = matinee.evaluate(ratings, settings=settings)
    found.report(tmp_path / "report.html")
    tags, text, page = [], [], HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append(dict(attributes))
    page.handle_data = text.append
    page.feed((tmp_path / "report.html").read_text("utf-8"))
    assert [tag["src"][:5] for tag in tags if {"src", "href"} & set(tag)] == ["data:"] * 6
    assert {"bayes $_&amp;$", "Calibration", "Learning curves", "Light and heavy users"} < set(text)
    assert any(cell.startswith(f"{found.scores['rmse'][0]:.4f}") for cell in text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"algorithm": "svd"}, "Unknown algorithm 'svd'"),
        ({"algorithm": "als", "learning_rate": 1}, "no setting 'learning_rate'"),
        ({"split": "loo"}, "split is 'loo'"),
        ({"held_out": 1}, "held_out is 1"),
        ({"held_out": 1e-9}, "holds out no ratings"),
        ({"split": "random", "held_out": 1 - 1e-9}, "nothing to train on"),
        ({"given": 5}, "newcomers split alone"),
        ({"k": 0}, "k is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"test": "test.csv", "split": "random"}, "one or the other"),
    ],
)
def test_bad_arguments_are_named(ratings, arguments, message):
    with pytest.raises(MatineeError, match=message):
        matinee.evaluate(ratings, **arguments)
