"""BlitzStars' tank averages as a WN8 model, for people who have no baseline of their own."""

import gzip
import os
import zlib
from pathlib import Path

import msgspec
import numpy as np

from pullweight.core.errors import ModelError
from pullweight.methods import Baseline, Method, Options, method_for
from pullweight.methods.cohorts import Cohorts
from pullweight.methods.wn8 import STATS
from pullweight.profile import load_profile
from pullweight.stats.shrinkage import NOBODY, Population
from pullweight.table.layout import ID_MARK

_GZIP = b"\x1f\x8b"
# Fifty times the size of the real file, once unpacked.
_MOST_BYTES = 64 << 20


class _Tank(msgspec.Struct):
    tank_id: int
    all: dict[str, float | None] | None = None
    """The totals of the mean player."""
    number_of_players: int | None = None


def holds_averages(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a JSON list or is compressed. A saved model is neither."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"[", _GZIP))
    except OSError:
        return False


def read_averages(path: str | os.PathLike[str]) -> tuple[Method, Baseline, Population, None]:
    """The parts of a model whose expected values are the file's. It says nothing of how players differ."""
    expected, players = {}, {}
    for tank in _tanks(path):
        totals = np.array([(tank.all or {}).get(name) for name in (*STATS, "wins", "battles")], np.float64)
        if (totals >= 0).all() and totals[-1] > 0:
            key = (f"{ID_MARK}{tank.tank_id}",)
            expected[key], players[key] = totals[:-1] / totals[-1], max(tank.number_of_players or 0, 0)
    if not expected:
        raise ModelError(f"{path} has no tank with averages of battles, wins, {', '.join(STATS)}.")
    cohorts = Cohorts(list(players), list(players.values()))
    baseline = Baseline(cohorts, {"expected": np.column_stack(list(expected.values()))})
    return method_for("wn8", load_profile("blitz"), Options()), baseline, NOBODY, None


def _tanks(path: str | os.PathLike[str]) -> list[_Tank]:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = (gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP) else file).read(_MOST_BYTES)
        return msgspec.json.decode(content.decode("utf-8-sig"), type=list[_Tank])
    except (OSError, EOFError, zlib.error, ValueError, msgspec.DecodeError, RecursionError) as error:
        raise ModelError(f"{path} is not a pullweight model, nor BlitzStars' tank averages: {error}.") from None
