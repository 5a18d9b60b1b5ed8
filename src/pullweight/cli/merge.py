from pathlib import Path
from typing import Annotated

from pullweight.cli import options as o
from pullweight.cli.parameters import Argument


def merge(
    models: Annotated[list[Path], Argument(metavar="MODEL...", help="Models fitted on separate data.")],
    output: o.ModelOutput,
) -> None:
    """Merge models that were fitted on separate data, if their method keeps sums."""
    from pullweight import model
    from pullweight.core.progress import log

    merged = model.merge(models)
    merged.save(output)
    log.info("Wrote a %s to %s.", repr(merged).strip("<>"), output)
