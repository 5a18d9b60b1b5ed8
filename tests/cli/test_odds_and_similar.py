"""`pullweight odds` and `pullweight similar`."""

import pytest

import pullweight as pw
from tests.support import run

ROWS = pw.simulate.league(teams=4, games=60).rows


@pytest.fixture(scope="module")
def ratings():
    return pw.rate(ROWS)


@pytest.fixture
def files(tmp_path):
    ROWS.write_csv(tmp_path / "games.csv")
    (tmp_path / "cup.toml").write_text('format = "round robin"\ntop = 2')
    return tmp_path / "games.csv", tmp_path / "cup.toml"


def test_the_commands_are_as_in_python(files, ratings):
    games, cup = files
    twins = {
        ("odds", games, "--format", cup, "--runs", 500, "--seed", 3): ("title", ratings.odds(cup, runs=500, seed=3)),
        ("odds", games, "--format", cup, "--fixtures"): ("win_probability", ratings.fixtures(cup)),
        ("similar", games, "--player", "amberfox"): ("similarity", ratings.similar("AmberFox")),
    }
    for arguments, (figure, twin) in twins.items():
        table = run(*arguments).table
        assert table.columns == twin.columns
        assert table[figure].to_list() == pytest.approx(twin[figure].to_list())
        assert figure in run(*arguments, terminal=True).out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read the tournament"),
        (b"format = round robin", "not valid TOML"),
        ('format = "season"'.encode("utf-16"), "not UTF-8"),
        (b"", "needs the key `format`"),
        (b'format = "season"\n[points]\nwin = 3\nmeetings = 2', "`meetings` belongs at the top"),
    ],
)
def test_a_bad_file_is_refused_before_any_games_are_read(tmp_path, content, message):
    if content is not None:
        (tmp_path / "cup.toml").write_bytes(content)
    finished = run("odds", "absent.csv", "--format", tmp_path / "cup.toml")
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
