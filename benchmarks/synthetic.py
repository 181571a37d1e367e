"""Synthetic ratings with MovieLens's skew and planted tastes, at any size.

Usage: python -m benchmarks.synthetic {100k,1m,10m,32m,sparse,omnivore} FOLDER [--titles CSV]

Films and users are points near the same few hundred topics, which cluster by genre. A user watches
runs of films from the topics near them, and rates each by its quality and its nearness.
"""

import argparse
from pathlib import Path

import numba
import numpy as np
import polars as pl

from matinee.threads import serial_blas

# The sizes of the MovieLens releases, and two shapes that are unlike them.
SHAPES = {
    "100k": {"ratings": 100_836, "users": 610, "films": 9_742},
    "1m": {"ratings": 1_000_209, "users": 6_040, "films": 3_883},
    "10m": {"ratings": 10_000_054, "users": 69_878, "films": 10_681},
    "32m": {"ratings": 32_000_204, "users": 200_948, "films": 87_585},
    "sparse": {"ratings": 3_000_000, "users": 1_000_000, "films": 10_681},
    "omnivore": {"ratings": 1_000_209, "users": 6_040, "films": 87_585, "omnivores": 1},
}
GENRES = (
    "Action", "Adventure", "Animation", "Children", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War",
    "Western",
)  # fmt: skip
TOPICS, DIMENSIONS = 256, 48
FIRST_TIME, LAST_TIME = 820_000_000, 1_700_000_000  # 1996 to 2023


def generate(
    ratings: int,
    users: int,
    films: int,
    *,
    omnivores: int = 0,
    titles: str | Path | None = None,
    seed: int = 0,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`ratings.csv` and `movies.csv` as frames, with exactly that many rows and users.

    The first `omnivores` users rate every film. `titles` is a MovieLens `movies.csv` whose first
    ids and titles the films take. Its years are not tied to the tastes.
    """
    if not users + omnivores * (films - 1) <= ratings <= users * films:
        raise ValueError(f"{users:,} users can't give {films:,} films {ratings:,} ratings.")
    rng = np.random.default_rng(seed)
    genre_of = np.arange(min(TOPICS, 2 + films // 12)) % len(GENRES)
    topics = _near(rng, _near(rng, np.zeros((len(GENRES), DIMENSIONS)), 1)[genre_of], 1.7)
    main, second = rng.integers(len(topics), size=(2, films))
    film_points = _near(rng, topics[main] + 0.6 * topics[second], 0.5)
    homes = rng.integers(len(topics), size=(3, users))
    user_points = _near(rng, topics[homes].sum(axis=0), 0.7)

    # One law fits the popularity of films in every MovieLens release.
    fame = (rng.permutation(films) + min(300, films / 10)) ** -2.0
    with serial_blas():  # Threads would round differently, and change every later draw.
        affinity = np.exp(11 * topics @ film_points.T)
    shelves = (affinity * (fame / affinity.sum(axis=0))).cumsum(axis=1)
    quality = rng.normal(3.3, 0.35, films) + 0.07 * np.log(fame / fame.mean())
    counts = _activity(rng, ratings, users, films, omnivores)
    watched, stars, times = _watch(rng, counts, user_points, film_points, topics, shelves, quality)

    years = 2023 - (rng.gamma(2, 12, len(topics))[main] + rng.exponential(5, films)).clip(0, 110)
    movies = pl.DataFrame({"movieId": np.arange(1, films + 1), "year": years.astype(int)}).select(
        "movieId", title=pl.format("Film {} ({})", "movieId", "year")
    )
    if titles:
        movies = pl.read_csv(titles, columns=["movieId", "title"], n_rows=films)
    genres = pl.DataFrame(np.array(GENRES)[genre_of[[main, second]]].T, orient="row")
    movies = movies.with_columns(
        genres.select(genres=pl.concat_list(pl.all()).list.unique().list.sort().list.join("|"))
    )
    frame = {
        "userId": np.arange(1, users + 1, dtype=np.int32).repeat(counts),
        "movieId": movies["movieId"].cast(pl.Int32).gather(watched),
        "rating": stars,
        "timestamp": times,
    }
    return pl.DataFrame(frame), movies


def write(folder: Path, ratings: pl.DataFrame, movies: pl.DataFrame) -> Path:
    """Lay out what `generate` gave as MovieLens does."""
    folder.mkdir(parents=True, exist_ok=True)
    movies.write_csv(folder / "movies.csv")
    ratings.write_csv(folder / "ratings.part")
    (folder / "ratings.part").replace(folder / "ratings.csv")
    return folder


def cached(shape: str, cache: Path, titles: str | Path | None = None) -> Path:
    """The folder in `cache` that holds one of `SHAPES`, written on first use."""
    folder = cache / (f"{shape}-titled" if titles else shape)
    if not (folder / "ratings.csv").exists():
        write(folder, *generate(**SHAPES[shape], titles=titles))
    return folder


def _near(rng: np.random.Generator, centres: np.ndarray, spread: float) -> np.ndarray:
    """Points on the unit sphere, each about `spread` from its centre."""
    noise = rng.standard_normal(centres.shape, np.float32) * (spread / DIMENSIONS**0.5)
    points = centres.astype(np.float32) + noise
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _activity(
    rng: np.random.Generator, ratings: int, users: int, films: int, omnivores: int
) -> np.ndarray:
    """Ratings per user: log-normal above MovieLens's least of 20, or even if too few for that."""
    counts = np.full(users, min(20, (ratings - omnivores * films) // max(users - omnivores, 1)))
    counts[:omnivores] = films
    appetite = rng.lognormal(0, 1.2, users)
    limit = min(films, max(films * 3 // 5, 2 * ratings // users + 1))
    while left := ratings - counts.sum():
        room = (limit - counts).clip(0)
        weights = appetite * (room > 0)
        counts += np.minimum(rng.multinomial(left, weights / weights.sum()), room)
    return counts


@numba.njit(cache=True, fastmath=True)
def _watch(rng, counts, user_points, film_points, topics, shelves, quality):
    """Each user's films, stars and times, in order of film as in MovieLens.

    Row t of `shelves` holds the running total of the chances of each film within topic t.
    """
    total, films = counts.sum(), len(film_points)
    watched, stars = np.empty(total, np.int32), np.empty(total, np.float32)
    times, viewer = np.empty(total, np.uint32), np.full(films, -1)
    start, shares = 0, shelves[:, -1].copy()
    for user, count in enumerate(counts):
        taste = user_points[user]
        leaning = (shares * np.exp(10 * (topics * taste).sum(axis=1))).cumsum()
        generosity, noise = rng.normal(0, 0.4), 0.65 * rng.lognormal(0, 0.25)
        time, topic = rng.uniform(FIRST_TIME, LAST_TIME), -1
        pause = (LAST_TIME - time) * rng.random() ** 4 / count
        for entry in range(start, start + count):
            for _ in range(12):
                if topic < 0 or rng.random() < 0.7:
                    topic = np.searchsorted(leaning, rng.random() * leaning[-1])
                film = np.searchsorted(shelves[topic], rng.random() * shares[topic])
                if viewer[film] != user:
                    break
            while viewer[film] == user:  # they have seen nearly all that they would choose
                film = rng.integers(0, films)
            viewer[film] = user
            nearness = (taste * film_points[film]).sum()
            liking = quality[film] + generosity + 2.4 * (nearness - 0.12) + rng.normal(0, noise)
            time += rng.uniform(0, pause)
            watched[entry], times[entry] = film, time
            stars[entry] = min(max(np.rint(2 * liking), 1), 10) / 2
        row = slice(start, start + count)
        order = watched[row].argsort() + start
        watched[row], stars[row], times[row] = watched[order], stars[order], times[order]
        start += count
    return watched, stars, times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a MovieLens-style folder.")
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--titles", help="a movies.csv to take ids and titles from")
    parser.add_argument("--seed", type=int, default=0)
    asked = parser.parse_args()
    write(asked.folder, *generate(**SHAPES[asked.shape], titles=asked.titles, seed=asked.seed))
