"""What requests may hold and what answers do, with their limits. OpenAPI is made from these."""

# ruff: noqa: N815 (fields are spelt as in the frames)

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt

from matinee.recommender.options import Options

LARGEST_BODY = 2 << 20
LONGEST_LIST = 1_000
MOST_ROWS = 10_000

Text = Annotated[str, Field(min_length=1, max_length=300)]
Id = Annotated[StrictInt, Field(ge=-(2**63), lt=2**63)] | Text
Serial = Annotated[int, Field(ge=1, lt=2**63)]
Length = Annotated[int, Field(ge=1, le=LONGEST_LIST)]
Year = Annotated[int, Field(ge=0, le=9999)]
Genres = Annotated[tuple[Text, ...], BeforeValidator(lambda g: [g] if isinstance(g, str) else g)]
Kind = Literal["rated", "watched", "watchlist", "dismissed"]


class Question(BaseModel):
    # A misspelt filter must not pass for no filter.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Filters(Question):
    n: Length = 20
    genre: Genres = Field((), max_length=100, description="Only these genres.")
    not_genre: Genres = Field((), max_length=100, description="None of these.")
    since: Year | None = None
    until: Year | None = None


class ListOptions(Filters):
    sort: Literal["match", "rating"] = "match"
    adventure: float = Field(0, ge=0, le=1, description="0 is familiar, 1 is far afield.")
    format: Literal["json", "csv", "letterboxd"] = "json"

    def options(self, watchlist: Literal["only", "hide"] | None = None) -> Options:
        filters = self.genre, self.not_genre, self.since, self.until
        return Options(self.n, self.sort, *filters, self.adventure, watchlist)


class ProfileOptions(ListOptions):
    watchlist: Literal["only", "hide"] | None = None
    together: tuple[Serial, ...] = Field((), max_length=49, description="Other profiles to please.")


class Rating(Question):
    """A film, by any of its names, and a rating on the model's scale or none for merely seen."""

    movieId: Id | None = None
    title: Text | None = None
    year: Year | None = None
    imdbId: Serial | None = None
    tmdbId: Serial | None = None
    rating: float | None = None


class History(ListOptions):
    ratings: list[Rating] = Field(max_length=MOST_ROWS)
    among: list[Id] | None = Field(None, min_length=1, max_length=MOST_ROWS)


class Pair(Question):
    userId: Id
    movieId: Id


class Naming(Question):
    name: str = Field(min_length=1, max_length=60, pattern=r"^[^\x00-\x1f]*$")


class Opinion(Question):
    kind: Kind = Field("rated", description="watched is seen but not rated.")
    rating: float | None = Field(None, ge=0, description="Given if, and only if, kind is rated.")
    top: float | None = Field(None, ge=1, le=100, description="By default, the model's top.")
    time: int | None = Field(None, ge=0, lt=2**32, description="Unix time; by default, now.")


class Refusal(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok"] = "ok"


class About(BaseModel, extra="allow"):
    """What `matinee info` says, and what the model can be asked."""

    algorithm: str
    users: int
    films: int
    ratings: int
    scale: list[float] | None
    genres: list[str]
    sorts_by_rating: bool
    finds_similar: bool


class Film(BaseModel):
    movieId: int | str
    title: str | None
    year: int | None
    genres: list[str]
    imdbId: int | None
    tmdbId: int | None


class Stars(BaseModel):
    predicted: float | None
    low: float | None = Field(description="With high, an 80% interval.")
    high: float | None


class Recommendation(Stars, Film, extra="allow"):
    """A group's list also has `predicted_<profile>` for each member."""

    userId: int | str | None = None
    rank: int
    because: list[str]


class Prediction(Stars):
    userId: int | str
    movieId: int | str
    unknown: Literal["user", "film", "both"] | None


class Found(Film):
    rank: int
    ratings: int


class Similar(Film):
    rank: int
    similarity: float


class Profile(BaseModel):
    id: int
    name: str


class Entry(BaseModel):
    """`name` and `year` are as they were given; `movieId`, `title` and `genres` are the model's."""

    id: int
    name: str | None
    year: int | None
    kind: Kind
    rating: float | None
    top: float
    time: int | None
    movieId: int | str | None
    title: str | None
    genres: list[str] | None
    status: Literal["matched", "newer", "not a film", "ambiguous", "not found"]


class Imported(BaseModel):
    summary: str
