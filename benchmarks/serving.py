"""How fast `matinee serve` answers, and whether it holds up under load.

Usage: python -m benchmarks.serving rates MODEL
       python -m benchmarks.serving soak MODEL OTHER_MODEL

Both start a real server on loopback, with profiles of its own in a temporary folder.
"""

import asyncio
import itertools
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import requests

import matinee

CLIENTS = 32


@contextmanager
def served(model: Path, home: Path, *options: str) -> Iterator[tuple[str, subprocess.Popen]]:
    """A server's address and process. It is ended as by `kill -9`."""
    command = [sys.executable, "-m", "matinee", "serve", "--model", model, "--port", "0", *options]
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as stderr:
        process = subprocess.Popen(
            command, env=os.environ | {"MATINEE_HOME": str(home)}, stderr=stderr
        )
        try:
            while not (address := re.search(r"(http://\S+)/ ", log.read_text())):
                if process.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.05)
            yield address[1], process
        finally:
            process.kill()
            process.wait()


def rates(model_path: Path, seconds: float = 1, rounds: int = 5) -> dict[str, float]:
    """Requests a second for "health" and for users' "top20": medians of alternating rounds."""
    users = matinee.load(model_path).data.users.shuffle(0).head(5_000)
    paths = {
        "health": ["/api/health"],
        "top20": [f"/api/users/{user}/recommendations?n=20" for user in users],
    }
    with tempfile.TemporaryDirectory() as home, served(model_path, Path(home)) as (address, _):
        port = int(address.rpartition(":")[2])
        found = [
            {name: asyncio.run(_rate(port, each, seconds)) for name, each in paths.items()}
            for _ in range(1 + rounds)
        ]
    return {name: statistics.median(one[name] for one in found[1:]) for name in paths}


async def _rate(port: int, paths: list[str], seconds: float) -> float:
    """Bare sockets: an HTTP library is slower than the server, and would flatter the ratio."""
    asks = itertools.cycle(
        f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() for path in paths
    )

    async def client() -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        answered = 0
        while time.perf_counter() < start + seconds:
            writer.write(next(asks))
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            answered += 1
        writer.close()
        return answered

    start = time.perf_counter()
    answered = await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return sum(answered) / (time.perf_counter() - start)


def soak(first: Path, second: Path, seconds: float = 60, clients: int = CLIENTS) -> dict[str, int]:
    """Clients rate and read, four to a profile, while the model is overwritten in place.

    The models must be of different algorithms and share their users and films. Ratings are
    counted after `kill -9` and a restart.
    """
    data = matinee.load(first).data
    users, films = data.users.to_list(), data.catalogue.frame["movieId"].to_list()

    def client(number: int) -> tuple[Counter, dict]:
        chance, session = random.Random(number), requests.Session()
        profile = f"/api/profiles/{profiles[number // 4]}"
        counts, rated = Counter(), {}
        while time.monotonic() < end:
            film, rating = chance.choice(films[number % 4 :: 4]), chance.randint(1, 5)
            answers = [
                session.put(f"{address}{profile}/films/{film}", json={"rating": rating, "top": 5}),
                session.get(f"{address}{profile}/recommendations"),
                session.get(f"{address}/api/users/{chance.choice(users)}/recommendations"),
            ]
            rated[profile, film] = rating
            counts.update(requests=len(answers), errors=sum(not answer.ok for answer in answers))
        return counts, rated

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(clients) as pool:
        home, model = Path(folder), Path(shutil.copy(first, Path(folder, "model")))
        with served(model, home) as (address, _):
            profiles = [
                requests.post(f"{address}/api/profiles", json={"name": "Soak"}).json()["id"]
                for _ in range(0, clients, 4)
            ]
            before = requests.get(f"{address}/api/model").json()["algorithm"]
            end = time.monotonic() + seconds
            running = pool.map(client, range(clients))
            time.sleep(seconds / 4)
            shutil.copyfile(second, model)
            counts, ratings = zip(*running, strict=True)
            swapped = requests.get(f"{address}/api/model").json()["algorithm"] != before
        given = {key: rating for rated in ratings for key, rating in rated.items()}
        with served(model, home) as (address, _):
            kept = {
                (profile, entry["movieId"]): entry["rating"]
                for profile in {profile for profile, _ in given}
                for entry in requests.get(f"{address}{profile}/entries").json()
            }
    totals = {name: sum(count[name] for count in counts) for name in ("requests", "errors")}
    lost = len(given.items() - kept.items())
    return {**totals, "ratings": len(given), "lost": lost, "swapped": swapped}


if __name__ == "__main__":
    print({"rates": rates, "soak": soak}[sys.argv[1]](*map(Path, sys.argv[2:])))
