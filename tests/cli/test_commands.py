import csv
import io
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import matinee
from matinee.cli.app import app
from matinee.cli.output import show
from matinee.recommender import recommender


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_train_and_then_recommend(run, folder):
    trained = run("train", folder)
    assert not trained.out
    assert "300 users of 400 films" in trained.err
    table = run("recommend", "--user", 1).out.splitlines()
    assert {"#", "Title", "Year", "Genres"} <= set(table[0].split())
    assert [line.split()[:2] for line in table[2:]] == [[str(n), "Film"] for n in range(1, 21)]


def test_the_table_keeps_titles_with_commas_apart(capsys):
    because = [["Monsters, Inc.", "Up"]]
    film = {"movieId": [1], "title": ["Cars"], "genres": [["Comedy", "Drama"]], "because": because}
    show(pl.DataFrame(film), None, None)
    assert capsys.readouterr().out.endswith("Comedy, Drama  Monsters, Inc.; Up\n")


def test_a_list_that_rests_on_no_film_says_so(run, model):
    Path("mine.csv").write_text("title,rating\nUnheard Of,5\n")
    assert "not a personal one" in run("recommend", "--ratings", "mine.csv").err
    assert not run("recommend", "--like", "Film 1").err


def test_options_of_train_reach_the_model(run, folder):
    options = ["--algorithm=als", "--factors=4", "--iterations=2", "--seed=3", "--liked=3"]
    run("train", folder / "ratings.csv", "--out", "mine", *options)
    same = matinee.train(folder, algorithm="als", factors=4, iterations=2, seed=3, liked=3)
    assert json.loads(run("info", "--model=mine", "--format=json").out) == same.info()
    assert_frame_equal(matinee.load("mine").recommend(1), same.recommend(1))
    assert "0.5 to 5" in run("info", "--model=mine").out


@pytest.mark.parametrize(
    ("words", "arguments"),
    [
        ("--user 1 --user 2 --together -n 3", {"user": [1, 2], "together": True, "n": 3}),
        ("--user 1 --genre war --since 1990", {"user": 1, "genre": "War", "since": 1990}),
        ("--user 1 --not-genre war --until 1990", {"user": 1, "not_genre": "War", "until": 1990}),
        ("--like id:1 --dislike id:2 --adventure 1", {"like": 1, "dislike": 2, "adventure": 1}),
        ("--ratings mine.csv --sort rating", {"ratings": {1: 5, 2: 1}, "sort": "rating"}),
        ("--user 1 --among mine.csv", {"user": 1, "among": [1, 2]}),
    ],
)
def test_recommend_answers_as_python_does(run, model, words, arguments):
    Path("mine.csv").write_text("movieId,rating\n1,5\n2,1\n")
    answer = run("recommend", *words.split(), "--format=json").out
    assert json.loads(answer) == model.recommend(**arguments).to_dicts()


def test_the_other_questions_answer_as_python_does(run, model):
    Path("pairs.csv").write_text("userId,movieId\n2,7\n999,7\n")
    Path("films.csv").write_text("title\nFilm 7\nNo Such Film\n")
    asked = {"predict": "pairs.csv", "match": "films.csv", "similar": "Film 7", "search": "flm 7"}
    for command, argument in asked.items():
        expected = getattr(model, command)(argument)
        assert json.loads(run(command, argument, "--format=json").out) == expected.to_dicts()
        assert len(rows(run(command, argument, "--format=csv").out)) == len(expected) > 0
        assert len(run(command, argument).out.splitlines()) == len(expected) + 2


@pytest.mark.parametrize("form", ["csv", "json", "parquet"])
def test_everyones_lists_stream_into_one_file(run, model, monkeypatch, form):
    monkeypatch.setattr(recommender, "SCORES_AT_ONCE", 400 * 64)
    assert not run("recommend", "--all", "-n", 3, "--out", f"lists.{form}").out
    columns = ["userId", "rank", "movieId", "title", "predicted"]
    written = getattr(pl, f"read_{form}")(f"lists.{form}")
    assert_frame_equal(written[columns], model.recommend_all(3)[columns])


def test_an_empty_list_is_still_well_formed(run, model):
    nothing = ["recommend", "--user=1", "--since=2090"]
    assert json.loads(run(*nothing, "--format=json").out) == []
    assert run(*nothing, "--format=csv").out.startswith("userId,rank,")
    assert "Only 0" in run(*nothing).err


def test_a_list_for_letterboxd(run, model):
    films = rows(run("recommend", "--user=1", "--format=letterboxd").out)
    expected = model.recommend(1).select("title", pl.col("year").cast(str)).rows()
    assert [(film["Title"], film["Year"]) for film in films] == expected


def test_titles_and_ids_stay_text_in_spreadsheets_and_terminals(run, home):
    titles = ["=1+1", "@SUM(A1)", "[bold]Brackets[/]", "Red\x1b[31m\x9b\u202e", "Seen"]
    ratings = pl.DataFrame({"userId": ["+a\x1b[2J", "b"], "movieId": 4, "rating": [5, 1]})
    movies = pl.DataFrame({"movieId": range(5), "title": titles})
    matinee.train(ratings, movies=movies, algorithm="popular", out=home / "default.matinee")

    sheet = rows(run("recommend", "--all", "--format=csv").out)
    assert not any(cell.startswith(tuple("=+-@")) for row in sheet for cell in row.values())
    assert "'=1+1" in {row["title"] for row in sheet}
    group = ["recommend", "--user=+a\x1b[2J", "--user=b", "--together"]
    assert "[bold]Brackets[/]" in run(*group).out
    assert {film["title"] for film in json.loads(run(*group, "--format=json").out)} < set(titles)
    for form in ("table", "csv", "json"):
        assert not {"\x1b", "\x9b"} & set(run(*group, "--format", form).out)
    run("recommend", "--user=c", fails="+a\ufffd[2J")


def test_data_is_trained_on_once_until_it_changes(run, ratings, home):
    ratings[:600].write_csv("mine.csv")
    question = ["recommend", "--data=mine.csv", "--user=1"]
    first, second = run(*question), run(*question)
    assert ("Trained" in first.err, "Trained" in second.err) == (True, False)
    assert first.out == second.out
    ratings[:700].write_csv("mine.csv")
    assert "700 ratings" in run(*question).err
    assert len(list(home.rglob("*.matinee"))) == 1


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("recommend", "Say who"),
        ("recommend --user 999", "no user '999'"),
        ("recommend --user 1 --all", "--all is for every user"),
        ("recommend --user 1 -n 0", "n is 0"),
        ("recommend --user 1 -n many", "'-n'"),
        ("recommend --user 1 --model absent", "Could not read absent"),
        ("recommend --user 1 --model a --data b", "not both"),
        ("recommend --user 1 --format parquet", "give --out"),
        ("recommend --user 1 --out .", "Could not write ."),
        ("recommend --user 1 --out films.matinee", "Cannot write films.matinee"),
        ("recommend --user 1 --out list.xlsx", "Cannot write list.xlsx"),
        ("recommend --user \udcff", "can't encode"),
        ("recommend --ratings ratings.csv --out ./ratings.csv", "would overwrite the input"),
        ("predict ratings.csv --out ratings.csv", "would overwrite the input"),
        ("evaluate ratings.csv --out ratings.csv", "would overwrite the input"),
        ("evaluate bad.csv --report bad.csv/report.html", "not a folder that you may change"),
        ("train bad.csv --out bad.csv/films.matinee", "not a folder that you may change"),
        ("recommend --ratings absent.zip", "absent.zip"),
        ("recommend --all --genre mime --out bad.csv", "'mime'"),
        ("predict bad.csv --format letterboxd", "Only a list of films"),
        ("train", "Name the data"),
        ("train absent", "no file or folder absent"),
        ("train bad.csv", "bad.csv, line 3: rating is 'good'"),
        ("train ratings.csv --algorithm best", "Unknown algorithm 'best'"),
        ("train ratings.csv --out bad.csv", "not a model"),
    ],
)
def test_bad_input_gets_a_message_and_loses_nothing(run, model, folder, home, words, complaint):
    shutil.copy(folder / "ratings.csv", ".")
    Path("bad.csv").write_text("userId,movieId,rating\n1,1,5\n1,2,good\n")

    def files():
        return {file: file.read_bytes() for file in [*Path().iterdir(), *home.iterdir()]}

    before = files()
    run(*words.split(), fails=complaint)
    assert files() == before


@pytest.mark.parametrize("command", [c.callback.__name__ for c in app.registered_commands])
def test_help_has_an_example(run, command):
    assert f"\n  matinee {command}" in run(command, "--help").out
