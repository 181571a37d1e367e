"""The Ray engine against the local one, on two real nodes on loopback."""

import ipaddress
import os
import secrets
import shutil
import subprocess
import sys
import tempfile

import numpy as np
import polars as pl
import psutil
import pytest
from polars.testing import assert_frame_equal

import matinee
from matinee.recommender import checkpoints, store
from matinee.recommender.options import Options

ray = pytest.importorskip("ray")

from ray.cluster_utils import Cluster  # noqa: E402

from matinee.engines.ray import NODE, connected, private  # noqa: E402
from matinee.engines.shuffle import Files, Shuffled  # noqa: E402
from matinee.recommender.cluster import stream_all  # noqa: E402

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Ray clusters are for Linux")

SMALL = {"num_cpus": 1, "object_store_memory": 100 << 20, **NODE}
QUICK = {
    "bayes": {"iterations": 8},
    "als": {"factors": 16, "iterations": 4},
    "hybrid": {"factors": 16, "iterations": 8},
}


@pytest.fixture(scope="module")
def cluster():
    scratch = tempfile.mkdtemp()  # Not pytest's: the path of a socket must be short.
    with pytest.MonkeyPatch.context() as patch, private():
        patch.setenv("RAY_TMPDIR", scratch)
        patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex(32))
        nodes = Cluster()
        try:
            nodes.add_node(**SMALL)
            nodes.add_node(**SMALL)
            with connected(nodes.address):
                yield nodes
        finally:
            nodes.shutdown()
            shutil.rmtree(scratch, ignore_errors=True)


@pytest.fixture(scope="module")
def ratings():
    """Enough for several blocks a side, with repeats, tied times and missing times."""
    random, size = np.random.default_rng(0), 90_000
    return pl.DataFrame(
        {
            "userId": 3 * (1500 * random.random(size) ** 2).astype(int),
            "movieId": 1 + (900 * random.random(size) ** 2).astype(int),
            "rating": random.integers(1, 11, size) / 2,
            "timestamp": 10**9 + 86_400 * random.integers(0, 30, size),
        }
    ).with_columns(pl.when(pl.col("movieId") % 50 > 0).then("timestamp"))


@pytest.fixture(scope="module")
def folder(ratings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    ratings[:30_000].write_parquet(folder / "part-0.parquet")
    ratings[30_000:].write_csv(folder / "part-1.csv")
    ratings.clear().write_parquet(folder / "part-2.parquet")
    films = pl.DataFrame({"movieId": range(5, 2000)})
    films.with_columns(title=pl.format("Film {} (1999)", "movieId")).write_csv(
        folder / "movies.csv"
    )
    return folder


def assert_same(one, other):
    """Every array and number that a saved model would hold."""
    arrays = {}, {}
    described = [store.flatten(m, a, "") for m, a in zip((one, other), arrays, strict=True)]
    assert described[0] == described[1]
    for name, array in arrays[0].items():
        np.testing.assert_array_equal(array, arrays[1][name], err_msg=name, strict=True)


def on_both(cluster, data, **arguments):
    there = matinee.train(data, engine="ray", address=cluster.address, **arguments)
    assert_same(matinee.train(data, **arguments), there)
    return there


def whereabouts():
    def step(block):
        node = ray.get_runtime_context().get_node_id()
        return np.array([node]), np.array([os.getpid()])

    return step


@pytest.mark.parametrize("algorithm", QUICK)
def test_the_model_is_the_local_one(cluster, folder, algorithm, tmp_path):
    out = tmp_path / "new" / "model"
    model = on_both(cluster, folder, algorithm=algorithm, out=out, **QUICK[algorithm])
    assert_same(model, matinee.load(out))


def test_blocks_are_worked_on_by_both_nodes_and_gathered_on_disk(cluster, folder):
    shuffled = Shuffled(Files.of(folder, matinee.Columns()), None, None)
    for side in ("users", "films"):
        nodes, workers = shuffled.shards.map(side, whereabouts())
        assert len(set(nodes)) == 2
        assert os.getpid() not in workers
    assert isinstance(shuffled.gathered(None).ratings.values.base, np.memmap)


@pytest.mark.parametrize(("first", "second"), [("ray", "local"), ("local", "ray")])
def test_either_engine_resumes_the_other(cluster, folder, tmp_path, monkeypatch, first, second):
    steps = []

    class Interrupter(matinee.Monitor):
        def progress(self, stage, done, total):
            steps.append(done)
            if steps == [0, 1, 2, 3]:
                raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    settings = {"algorithm": "als", **QUICK["als"]}
    job = {"out": tmp_path / "model", "monitor": Interrupter(), **settings}
    with pytest.raises(KeyboardInterrupt):
        matinee.train(folder, engine=first, **job)
    assert_same(matinee.train(folder, engine=second, **job), matinee.train(folder, **settings))
    assert steps[4:] == [2, 3, 4]


def test_a_frame_is_handed_out_by_the_driver(cluster, ratings):
    on_both(cluster, ratings, algorithm="als", **QUICK["als"])


def test_a_watch_log_in_hive_partitions_with_titles_and_mixed_ids(cluster, tmp_path):
    for user, rows in {"007": "1,Up\n02,Jaws", "7": "1,Up\n1,Up", "ann": "tt3,Heat"}.items():
        (tmp_path / f"user={user}").mkdir()
        (tmp_path / f"user={user}" / "part.csv").write_text(f"movieId,title\n{rows}\n")
    model = on_both(cluster, tmp_path, algorithm="popular")
    assert model.data.users.to_list() == ["007", "7", "ann"]


@pytest.mark.parametrize(
    ("second", "liked", "message"),
    [
        ("userId,movieId,rating\n1,2,3\n2,2,good\n", None, "b.csv, line 3"),
        ("userId,movieId,rating\n,2,3\n", None, "b.csv, line 2"),
        ("userId,movieId,stars\n1,2,3\n", None, "columns differ"),
        ("userId,movieId,rating\n1,2,3\n", 9, "Nothing is liked"),
    ],
)
def test_bad_data_gets_the_local_message(cluster, tmp_path, second, liked, message):
    (tmp_path / "a.csv").write_text("userId,movieId,rating\n1,1,4\n")
    (tmp_path / "b.csv").write_text(second)
    said = set()
    for engine in ("local", "ray"):
        with pytest.raises(matinee.MatineeError, match=message) as error:
            matinee.train(tmp_path, engine=engine, liked=liked)
        said.add(str(error.value))
    assert len(said) == 1


@pytest.mark.parametrize("among", [None, pl.DataFrame({"movieId": [5, 6, 7, 10**6]})])
def test_lists_are_the_local_ones(cluster, folder, among):
    model = matinee.train(folder, algorithm="als", **QUICK["als"])
    batches = list(stream_all(model, Options(150), among))
    assert len(batches) == 3
    assert_frame_equal(pl.concat(batches), model.recommend_all(150, among=among))


def test_nothing_listens_beyond_loopback_and_the_prober_is_not_started(cluster):
    assert "dashboard" not in cluster.head_node.all_processes
    addresses = []
    for process in psutil.Process().children(recursive=True):
        try:
            links = process.net_connections()
        except psutil.NoSuchProcess:
            continue
        addresses += [end.ip for link in links for end in (link.laddr, link.raddr) if end]
    assert addresses
    assert all(ipaddress.ip_address(a.removeprefix("::ffff:")).is_loopback for a in addresses)


def test_the_model_survives_the_loss_of_a_worker_and_then_of_its_node(cluster, folder):
    (node,) = cluster.worker_nodes
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    killed = []

    class Killer(matinee.Monitor):
        def progress(self, stage, done, total):
            if done == 2:
                killed.extend(p for p in raylet.children() if p.name().startswith("ray::"))
                for worker in killed:
                    worker.kill()
            if done == 5:
                cluster.remove_node(node, allow_graceful=False)

    arguments = {"algorithm": "bayes", **QUICK["bayes"]}
    there = matinee.train(folder, engine="ray", monitor=Killer(), **arguments)
    assert killed
    assert sum(node["Alive"] for node in ray.nodes()) == 1
    assert_same(there, matinee.train(folder, **arguments))


def command(*words, **environment):
    line = [sys.executable, "-m", "matinee", *map(str, words)]
    return subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)


def test_without_an_address_the_command_starts_its_own_ray(folder, tmp_path):
    model = matinee.train(folder, algorithm="popular", out=tmp_path / "model")
    with tempfile.TemporaryDirectory() as scratch:
        done = command(
            "recommend", "--all", "--engine", "ray", "--model", tmp_path / "model",
            "--out", tmp_path / "lists.parquet",
            RAY_TMPDIR=scratch, RAY_AUTH_TOKEN=secrets.token_hex(32),
        )  # fmt: skip
    assert (done.returncode, done.stderr) == (0, "")
    assert_frame_equal(pl.read_parquet(tmp_path / "lists.parquet"), model.recommend_all())
