import numpy as np
import polars as pl

from matinee.data.recipe import matrices, prepare
from matinee.data.sources import read_dataset


def test_the_tables_have_the_recipes_columns_and_read_back(folder, ratings, movies, tmp_path):
    data = read_dataset(folder)
    prepare(data, tmp_path / "new")
    films = pl.read_csv(tmp_path / "new/moviesProcessed.csv")
    rated = pl.read_csv(tmp_path / "new/ratingsProcessed.csv")
    assert films.columns == ["movieRow", "movieId", "title"]
    assert rated.columns == ["userId", "movieRow", "rating"]
    assert films.rows() == movies.select("movieId", "title").with_row_index().rows()
    columns = "userId", "movieId", "rating"
    assert sorted(rated.join(films, "movieRow")[columns].rows()) == sorted(ratings[columns].rows())
    assert (matrices(read_dataset(tmp_path / "new"))[0] != matrices(data)[0]).nnz == 0


def test_the_record_marks_a_rating_of_zero():
    frame = pl.DataFrame({"userId": [8, 5, 5], "movieId": [30, 10, 20], "rating": [2, 0, 4]})
    rating, record = matrices(read_dataset(frame))
    np.testing.assert_array_equal(rating.toarray(), [[0, 0], [4, 0], [0, 2]])
    np.testing.assert_array_equal(record.toarray(), [[1, 0], [1, 0], [0, 1]])


def test_a_title_does_not_become_a_formula(tmp_path):
    frame = pl.DataFrame({"userId": [1], "movieId": [1], "rating": [3], "title": ["=1+1"]})
    prepare(read_dataset(frame), tmp_path)
    assert pl.read_csv(tmp_path / "moviesProcessed.csv")["title"][0] == "'=1+1"
