"""Which way each stat is better: by its name if that tells, and else by the data."""

from collections.abc import Sequence

import numpy as np

from pullweight.core.arrays import Floats
from pullweight.diagnose.guess.columns.setting import Setting
from pullweight.diagnose.guess.deeds import Deed
from pullweight.diagnose.guess.draft import Entry
from pullweight.diagnose.guess.sheet import Column

# In standard errors. Losers defend more, so a faint link with losing does not make a mistake of a stat.
_CLEAR, _FAINT = 3, 0.04
_WELL_EXPLAINED = 0.5
UNSETTLED = Entry("higher", "a guess: neither the name nor the data settles it")


def directions(
    deeds: Sequence[Deed | None], values: Sequence[Floats], summaries: Sequence[Column], setting: Setting
) -> list[Entry]:
    """One for each stat. `summaries` are other people's ratings, which show what they reward."""
    rewarded, summary = _rewarded(values, summaries, setting)
    entries = []
    for deed, own, reward in zip(deeds, values, rewarded, strict=True):
        r = setting.correlation(setting.for_the_time(own), setting.outcome)
        clear = abs(r) > max(_FAINT, _CLEAR / np.sqrt(max(np.isfinite(own + setting.outcome).sum(), 1)))
        if deed and deed.sure:
            good, why = deed.good, ""
        elif abs(reward) > 2 * _CLEAR:
            good, why = reward > 0, f"from the data: {summary} {'rewards' if reward > 0 else 'punishes'} it"
        elif clear and deed and deed.good and r < 0:
            # A defender's deed, or another game's word for a mistake. It must not cost points on a guess.
            entries.append(UNSETTLED)
            continue
        elif clear:
            good, why = r > 0, f"from the data: {'winners' if r > 0 else 'losers'} have more"
        elif deed:
            good, why = deed.good, ""
        else:
            entries.append(UNSETTLED)
            continue
        entries.append(Entry("higher" if good else "lower", "" if deed and deed.good == good else why))
    return entries


def _rewarded(values: Sequence[Floats], summaries: Sequence[Column], setting: Setting) -> tuple[Floats, str]:
    """Each stat's coefficient, in standard errors, in the summary that the stats explain best."""
    best, found = _WELL_EXPLAINED, (np.zeros(len(values)), "")
    for summary in summaries:
        target = setting.per_game(summary)
        known = np.isfinite(target)
        if known.sum() < 10 * len(values) or not np.ptp(target[known]):
            continue
        table = np.column_stack([np.nan_to_num(each - setting.alike.means(each), posinf=0)[known] for each in values])
        table /= np.maximum(np.abs(table).max(axis=0), 1e-12)
        target = (target - setting.alike.means(target))[known]
        inverse = np.linalg.pinv(table.T @ table)
        weights = inverse @ table.T @ target
        left = max(float(np.var(target - table @ weights)), 1e-4 * float(np.var(target)), 1e-12)
        if (explained := 1 - left / max(float(np.var(target)), 1e-12)) > best:
            best, found = explained, (weights / np.sqrt(left * np.diag(inverse).clip(1e-12)), summary.name)
    return found
