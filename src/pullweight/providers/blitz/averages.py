"""BlitzStars' tank averages: WN8's expected values, for people who have no baseline of their own."""

import os
from codecs import BOM_UTF8
from pathlib import Path

import msgspec
import numpy as np

from pullweight.core.errors import InputError, ModelError
from pullweight.files.formats.content import Content
from pullweight.profile import load_profile
from pullweight.providers.base import Averages
from pullweight.table.layout import ID_MARK

# Fifty times the size of the real file, once unpacked.
_MOST_BYTES = 64 << 20


class _Tank(msgspec.Struct):
    tank_id: int
    all: dict[str, float | None] | None = None
    """The totals of the mean player."""
    number_of_players: int | None = None


def tank_averages(path: Path, profile: str | Path) -> Averages | None:
    """The file's averages for the stats of `profile`. None unless it is a JSON list, as a saved model is not."""
    if (tanks := _tanks(path)) is None:
        return None
    stats = list(load_profile(profile).stats)
    played = {tank.tank_id: tank for tank in tanks if ((tank.all or {}).get("battles") or 0) > 0}
    if not played:
        raise ModelError(f"{path} has no tank with averages of battles, wins and the other totals.")
    totals = np.array(
        [[(tank.all or {}).get(name) for tank in played.values()] for name in (*stats, "wins", "battles")], np.float64
    )
    means = np.where(totals[:-1] >= 0, totals[:-1] / totals[-1], np.nan)
    return Averages(
        profile,
        "wn8",
        [(f"{ID_MARK}{tank}",) for tank in played],
        [max(tank.number_of_players or 0, 0) for tank in played.values()],
        dict(zip([*stats, "outcome"], means, strict=True)),
    )


def _tanks(path: Path) -> list[_Tank] | None:
    # A pipe can be read only once, and whoever reads a model says best what is wrong with any other path.
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):  # noqa: PTH113 - Path's version fails on a long name
        return None
    try:
        content = Content(path)
        if not content.read(0, 64).removeprefix(BOM_UTF8).lstrip().startswith(b"["):
            return None
        return msgspec.json.decode(content.read(0, _MOST_BYTES).removeprefix(BOM_UTF8), type=list[_Tank])
    except (InputError, ValueError, msgspec.DecodeError, RecursionError) as error:
        cause = str(error).rstrip(".")
        raise ModelError(f"{path} is not a pullweight model, nor BlitzStars' tank averages: {cause}.") from None
