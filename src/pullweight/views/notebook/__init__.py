"""What a notebook shows of the library's objects."""

from functools import singledispatch

from pullweight.core.errors import PullweightError
from pullweight.core.progress import silenced
from pullweight.diagnose import Check
from pullweight.evaluation import Evaluation
from pullweight.model import Model
from pullweight.model.explanation import Explanation
from pullweight.rating import Ratings
from pullweight.table import Table
from pullweight.views.notebook import results, sources
from pullweight.views.notebook.markup import Html, display, notes


@singledispatch
def _parts(thing: object) -> list[Html]:
    raise NotImplementedError


_parts.register(Table, sources.of_table)
_parts.register(Check, sources.of_check)
_parts.register(Model, results.of_model)
_parts.register(Explanation, results.of_explanation)
_parts.register(Ratings, results.of_ratings)
_parts.register(Evaluation, results.of_evaluation)


def as_html(thing: object) -> str:
    try:
        with silenced():
            return str(display(*_parts(thing)))
    except PullweightError as error:
        # A filter that chooses nothing is found out only now.
        return str(display(notes([str(error)], warning=True)))
