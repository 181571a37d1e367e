"""Routes that ask the model alone. FastAPI runs those that are not `async` in threads."""

from typing import Annotated, Any

import polars as pl
from fastapi import Body, FastAPI, Query, Request, Response

from matinee.web import films, schemas
from matinee.web.batches import Batches
from matinee.web.live import LiveModel
from matinee.web.responses import rows

LIST: dict[str, Any] = {
    "response_model": list[schemas.Recommendation],
    "responses": {200: {"content": {"text/csv": {}}}},
}
# Spelt out because FastAPI's parsing of them, for each request, would double that route's time.
_USER_PARAMETERS = {
    "parameters": [{"name": "user", "in": "path", "required": True, "schema": {"type": "string"}}]
    + [
        {"name": name, "in": "query", "schema": schema}
        for name, schema in schemas.ListOptions.model_json_schema()["properties"].items()
    ]
}


def add(app: FastAPI, live: LiveModel) -> None:
    batches = Batches(live)

    @app.get("/api/health")
    async def health() -> schemas.Health:
        return schemas.Health()

    @app.get("/api/users/{user:path}/recommendations", **LIST, openapi_extra=_USER_PARAMETERS)
    async def user_list(request: Request) -> Response:
        """The best unseen films for a user of the training data."""
        return await batches.answer(request.path_params["user"], request.scope["query_string"])

    @app.post("/api/recommendations", **LIST)
    def newcomer_list(asked: schemas.History) -> Response:
        """The best unseen films for a history, which is not kept."""
        model = live.current
        among = films.known(model, asked.among) if asked.among else None
        people = films.newcomer(model, asked.ratings)
        return rows(model.lists(people, asked.options(), among), asked.format)

    @app.post("/api/predictions", response_model=list[schemas.Prediction])
    def predict(
        pairs: Annotated[list[schemas.Pair], Body(min_length=1, max_length=schemas.MOST_ROWS)],
    ) -> Response:
        """Stars for each pair, in order. An unknown user or film is answered from the priors."""
        ids = [{"userId": str(pair.userId), "movieId": str(pair.movieId)} for pair in pairs]
        return rows(live.current.predict(pl.DataFrame(ids)))

    @app.get("/api/search", response_model=list[schemas.Found])
    def search(text: schemas.Text, n: schemas.Length = 20) -> Response:
        """Films by title, forgiving typos, accents and articles."""
        return rows(live.current.search(text, n))

    @app.get("/api/films/{film:path}/similar", response_model=list[schemas.Similar])
    def similar(film: str, asked: Annotated[schemas.Filters, Query()]) -> Response:
        """The films most like the one with this movieId."""
        model = live.current
        (known,) = films.known(model, [film])
        return rows(model.similar(known, **asked.model_dump()))

    @app.get("/api/starters", response_model=list[schemas.Film])
    def starters() -> Response:
        """Well-known and varied films for a newcomer to rate."""
        return rows(films.starters(live.current))

    @app.get("/api/model")
    def about() -> schemas.About:
        model = live.current
        return schemas.About(
            **model.info(),
            genres=model.filters.genres,
            sorts_by_rating=model.model.rater() is not None,
            finds_similar=model.model.film_factors() is not None,
        )
