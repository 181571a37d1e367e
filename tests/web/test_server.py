import shutil

import requests
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

from benchmarks.serving import served, soak
from matinee.web.live import LiveModel


def test_a_bad_or_missing_file_leaves_the_old_model(saved, tmp_path):
    live = LiveModel(path := shutil.copy(saved("bayes"), tmp_path / "model"))
    old, new = live.current, saved("als").read_bytes()
    for spoil in lambda: path.write_bytes(new[:-99]), path.unlink:
        spoil()
        live.refresh()
        assert live.current is old
    path.write_bytes(new)
    live.refresh()
    assert live.current.info()["algorithm"] == "als"


def test_no_request_fails_and_no_rating_is_lost_across_a_swap_and_a_kill(saved):
    found = soak(saved("bayes"), saved("als"), seconds=6)
    assert (found["errors"], found["lost"], found["swapped"]) == (0, 0, True)
    assert found["ratings"] >= 32


def test_generated_requests_get_no_5xx_and_answers_fit_the_schema(saved, home):
    def fuzz(operation):
        @given(
            st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]),
            st.booleans(),
        )
        @settings(max_examples=20, suppress_health_check=list(HealthCheck))
        def answers(case, invented):
            if case.path_parameters and not invented:  # Invented ids get no further than a 404.
                made = requests.post(f"{address}/api/profiles", json={"name": "A"}).json()
                real = {"profile": made["id"], "user": "1", "film": "1", "entry": 1}
                case.path_parameters = {name: real[name] for name in case.path_parameters}
            case.call_and_validate(checks=[not_a_server_error, response_schema_conformance])

        answers()

    with served(saved("bayes"), home) as (address, _):
        for operation in schemathesis.openapi.from_url(
            f"{address}/openapi.json"
        ).get_all_operations():
            fuzz(operation.ok())
