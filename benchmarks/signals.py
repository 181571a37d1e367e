"""What each of `hybrid`'s signals adds: python -m benchmarks.signals DATA [SEEDS]

The ranker is trained again without each group of features. The shortlists stay the same.
"""

import sys
from dataclasses import replace
from unittest import mock

import numpy as np

import matinee
from benchmarks.accuracy import PROTOCOLS
from benchmarks.bench import ndcg, split
from matinee.data.sources import read_dataset
from matinee.models.hybrid.ranker import Ranker
from matinee.threads import serial_blas

GROUPS = {
    "nothing": (),
    "`als`": ("als", "absolute als"),
    "EASE on liked films": ("liked", "absolute liked", "liked lately"),
    "EASE on all rated films": ("seen", "absolute seen", "seen just now", "seen lately"),
    "Recent ratings weighted up in EASE": ("liked lately", "seen just now", "seen lately"),
    "Rated nearby in time": ("near just now", "near lately"),
    "Genres and era": ("content", "absolute content", "year gap"),
    "Predicted stars and share of likes": ("stars", "will like", "liked share"),
    "Trends and the film's age": ("trend now", "trend", "known by then", "age", "not out yet"),
    "Fame": ("fame", "relative fame", "fame gap", "own fame"),
}


def without(model, dropped, training, names, lessons):
    kept = np.float32([name not in dropped for name in names])
    with serial_blas():
        ranker = Ranker.fit(
            training, names, [x._replace(features=x.features * kept) for x in lessons]
        )
    ranker = replace(ranker, hidden=ranker.hidden * kept[:, None], direct=ranker.direct * kept)
    return replace(model, model=replace(model.model, ranker=ranker))


def main(source: str, seeds: str = "3") -> None:
    data, scores = read_dataset(source), {}
    for protocol, how in PROTOCOLS.items():
        for seed in range(1, int(seeds) + 1):
            fold = split(data, how, seed)
            with mock.patch.object(Ranker, "fit", wraps=Ranker.fit) as fit:
                model = matinee.train(fold.train, seed=seed)
            training, names, _ = fit.call_args.args
            rankers = {group: without(model, x, *fit.call_args.args) for group, x in GROUPS.items()}
            rankers["Learning: the plain blend"] = without(model, (), training, names, [])
            for group, changed in rankers.items():
                scores.setdefault(group, {}).setdefault(protocol, []).append(ndcg(changed, fold))
    print(f"| Without | {' | '.join(PROTOCOLS)} |", "| --- " * (len(PROTOCOLS) + 1) + "|", sep="\n")
    for group, found in scores.items():
        print(f"| {group} | {' | '.join(f'{np.mean(x):.4f}' for x in found.values())} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
