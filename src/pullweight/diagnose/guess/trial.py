"""Trying a guessed profile on the whole input, so that `score` does not refuse what `init` wrote."""

from collections.abc import Sequence

from pullweight.core.errors import PullweightError
from pullweight.core.names import counted
from pullweight.core.progress import silenced
from pullweight.diagnose.guess.draft import Draft, Entry
from pullweight.files.cells.spelling import UnreadableCell
from pullweight.files.inputs import Stacked
from pullweight.profile import parse_profile
from pullweight.providers.matching import match
from pullweight.table import Input
from pullweight.table.assembly import assemble

_MOST_BYTES = 1 << 30
_MOST_CONFLICTS = 0.3


def try_out(draft: Draft, inputs: Sequence[Input]) -> None:
    """Add what the profile needs to get past slips in the input. Whatever else stops it becomes a gap."""
    if sum(getattr(each, "size", 0) for each in inputs) > _MOST_BYTES:
        draft.doubts.append("The input is too large to try this profile on all of it. Run `pullweight check`.")
        return
    refusal = None
    while True:
        try:
            kept, conflicts = _counts(draft, inputs)
            break
        except PullweightError as error:
            if isinstance(error, UnreadableCell) and error.column not in draft.lenient:
                draft.lenient[error.column] = str(error)
            elif not refusal and not isinstance(error, UnreadableCell):
                refusal, draft.settings["conflicts"] = error, Entry("leave out", "some rows stand twice, and disagree")
            else:
                draft.settings.pop("conflicts", None)
                draft.gaps.append(f"The input cannot be read with this profile. {error}")
                return
    if conflicts > _MOST_CONFLICTS * (kept + conflicts):
        del draft.settings["conflicts"]
        draft.gaps.append(f"Cannot tell what one row is: {counted(conflicts, 'row')} stand twice. {refusal}")
    elif refusal:
        draft.doubts.append(f"{str(refusal).partition(' Remove')[0]} Whatever disagrees is left out.")
    draft.doubts += [f"{error} Until then, it counts as missing." for error in draft.lenient.values()]


def _counts(draft: Draft, inputs: Sequence[Input]) -> tuple[int, int]:
    """How many rows the profile keeps, and how many it leaves out because they disagree."""
    with silenced():
        profile, matched, _ = match(inputs, parse_profile(draft.toml()), session=False)
        table = assemble(Stacked(matched), profile, ())
        return len(table), sum(count for reason, count in table.left_out.items() if "disagree" in reason)
