"""The names that `import matinee` offers."""

from matinee.data.sources import Columns
from matinee.errors import MatineeError, NotFoundError
from matinee.evaluation import evaluate, tune
from matinee.models.training import Monitor
from matinee.recommender import Recommender, load
from matinee.recommender.export import export
from matinee.recommender.tensorboard import TensorBoard
from matinee.recommender.training import train

__all__ = [
    "Columns",
    "MatineeError",
    "Monitor",
    "NotFoundError",
    "Recommender",
    "TensorBoard",
    "evaluate",
    "export",
    "load",
    "train",
    "tune",
]
