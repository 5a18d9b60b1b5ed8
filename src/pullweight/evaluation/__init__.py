"""Which score to trust: the methods that fit the data, tested side by side against plain win rate."""

from pullweight.evaluation.evaluation import Evaluation, evaluate
from pullweight.evaluation.measures import MEASURES, title

__all__ = ["MEASURES", "Evaluation", "evaluate", "title"]
