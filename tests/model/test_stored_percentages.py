"""A model of 0.1.0 was fitted on 33.6 if its file was text and on 0.336 if it was a workbook."""

from dataclasses import replace

import pytest

import pullweight as pw
from tests.files.test_workbooks import Shown, workbook

NAMES = ["player", "win", "game", "kills", "aim"]
ROWS = [(f"P{n % 20}", n % 2, n // 4, n * 7 % 11 + n % 2, (n * 37 % 400 + 100 * (n % 2)) / 10) for n in range(400)]
PROFILE = {
    "columns": {"player": "player", "outcome": "win", "game": "game", "team": "win"},
    "stats": {"kills": "kills", "aim": "aim"},
}


@pytest.mark.parametrize("method", ["wss", "kitscore", "sheep"])
@pytest.mark.parametrize("scale", [1, 100])
def test_it_scores_a_workbook_on_the_scale_of_its_own_sample(tmp_path, method, scale):
    sample = pw.read([NAMES, *([*row[:-1], row[-1] / scale] for row in ROWS)], profile=PROFILE)
    model = replace(pw.fit(sample, method), fitted_by=1)
    book = workbook(tmp_path / "a.xlsx", Games=[NAMES, *([*row[:-1], Shown(row[-1] / 100, "0.0%")] for row in ROWS)])
    for where in (None, {"game": 7}):
        scores, expected = (
            model.score(each.filter(where), per="row") for each in (pw.read(book, profile=PROFILE), sample)
        )
        assert scores["score"].to_list() == pytest.approx(expected["score"].to_list())
