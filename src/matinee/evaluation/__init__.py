"""How good a model is, measured on ratings that it has never seen."""

from matinee.evaluation.comparing import evaluate
from matinee.evaluation.results import Evaluation
from matinee.evaluation.tuning import tune

__all__ = ["Evaluation", "evaluate", "tune"]
