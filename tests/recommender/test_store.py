import json
import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import matinee
from matinee import MatineeError
from matinee.recommender import store

FOREIGN = {
    "empty": b"",
    "table": b"userId,movieId,rating\n1,1,5\n",
    "pickle": pickle.dumps({"matinee": 1}),
    "tensors": safetensors.numpy.save({"weights": np.ones(3)}),
}


@pytest.fixture(scope="module")
def content(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    trained("popular").save(path)
    return path.read_bytes()


@pytest.fixture
def path(content, tmp_path):
    (tmp_path / "model").write_bytes(content)
    return tmp_path / "model"


def test_the_file_is_plain_safetensors(path, ratings):
    arrays = safetensors.numpy.load_file(path)
    assert sorted(arrays["data.ratings.values"]) == sorted(ratings["rating"])
    np.testing.assert_equal(store.read(path)[1], arrays)


@given(data=st.data(), mapped=st.booleans())
def test_a_flipped_bit_or_a_lost_end_is_refused(content, tmp_path_factory, data, mapped):
    header = len(content[: content.rindex(b"}}", 0, 8 + int.from_bytes(content[:8], "little"))])
    place = data.draw(st.integers(0, header) | st.integers(header + 16, len(content) - 1))
    flipped = bytearray(content)
    flipped[place] ^= 1 << data.draw(st.integers(0, 7))
    for damaged in (flipped, content[:place]):
        path = tmp_path_factory.mktemp("damaged") / "model"
        path.write_bytes(damaged)
        with pytest.raises(MatineeError, match=r"damaged|newer"):
            matinee.load(path, mapped=mapped)


@pytest.mark.parametrize("kind", FOREIGN)
def test_a_foreign_file_is_neither_opened_nor_replaced(trained, path, kind):
    path.write_bytes(FOREIGN[kind])
    with pytest.raises(MatineeError, match="not a Matinee model"):
        matinee.load(path)
    if FOREIGN[kind]:
        with pytest.raises(MatineeError, match="not a model"):
            trained("popular").save(path)
        assert path.read_bytes() == FOREIGN[kind]


def test_a_newer_format_or_algorithm_asks_for_an_upgrade(path, monkeypatch):
    description, arrays = store.read(path, mapped=False)
    store.write(path, json.loads(json.dumps(description).replace("popular", "oracle")), arrays)
    with pytest.raises(MatineeError, match="Upgrade"):
        matinee.load(path)
    with monkeypatch.context() as future:
        future.setattr(store, "FORMAT", store.FORMAT + 1)
        store.write(path, description, arrays)
    with pytest.raises(MatineeError, match="newer Matinee"):
        matinee.load(path)


def test_info_gives_the_scale_as_it_was_written(ratings):
    model = matinee.train(ratings.with_columns(rating=ratings["rating"] / 5), algorithm="popular")
    assert (model.info()["scale"], model.info()["liked"]) == ([0.1, 1], 0.8)


def test_a_missing_file_or_a_folder_is_named(trained, tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(MatineeError, match=path.name):
            matinee.load(path)
    with pytest.raises(MatineeError, match="is a folder"):
        trained("popular").save(tmp_path)


def test_an_open_model_outlives_its_replacement(trained, path):
    earlier = matinee.load(path)
    trained("als").save(path)
    assert_frame_equal(earlier.recommend(1), trained("popular").recommend(1))
    assert matinee.load(path).info()["algorithm"] == "als"


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize("reaction", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "kill"])
def test_a_save_that_is_cut_short_leaves_the_previous_model(path, content, reaction):
    script = f"""
import resource, signal, sys, matinee
model = matinee.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.{reaction})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, ({len(content) // 2},) * 2)
model.save(sys.argv[1])
"""
    saver = subprocess.run([sys.executable, "-B", "-c", script, path], capture_output=True)
    assert path.read_bytes() == content
    if reaction == "SIG_DFL":
        assert saver.returncode == -signal.SIGXFSZ
    else:
        assert b"MatineeError: Could not write" in saver.stderr
        assert list(path.parent.iterdir()) == [path]
