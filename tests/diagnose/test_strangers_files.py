"""Profiles and models that are mistyped or damaged give a result or our own error."""

import json
from contextlib import suppress

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pullweight as pw
from pullweight.core.errors import ProfileError, PullweightError
from pullweight.profile import load_profile, parse_profile
from tests.files.reading import saved

TOML = """min_rows = 5
keep = "kills >= 0"

[columns]
player = "player"
outcome = "win"
game = "game"
team = "team"
cohort = ["role"]

[stats]
kills = "kills"
net = "kills - deaths"
"""
ROW = np.arange(80)
GAMES = pl.DataFrame(
    {"player": ROW % 8, "game": ROW // 4, "team": ROW // 2 % 2, "win": (ROW // 2 + ROW // 4) % 2, "role": ROW % 2}
).with_columns(kills=ROW * 7 % 11, deaths=ROW * 5 % 13)
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 0, 1, 7, 2**63, 10**30, 0.5, 1e308, "", "kills", "wss", "(", "<i8", "AAAA"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["kills", "player", ""]), inner),
    max_leaves=3,
)
OPERANDS = st.sampled_from(["kills", "role", '"deaths"', "nothing", "0", "1e308", "'a'", "''", "NULL", "TRUE"])
FORMS = [
    *(f"({{}} {operator} {{}})" for operator in ("+", "/", "%", "=", "<", "AND", "||")),
    *(f"{name}({{}}, {{}})" for name in ("LEAST", "POWER", "COALESCE", "NULLIF", "read_csv")),
    *(f"{name}({{}})" for name in ("LN", "LOWER", "TEAM_SUM", "OPPONENT", "NOT ", "-")),
    *("CASE WHEN {} THEN {} END", "{} IN ({})", "{} IS NULL", "SPLIT_PART({}, '-', {})", "(SELECT {})", "{} {}"),
]
EXPRESSIONS = st.recursive(
    OPERANDS, lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=5
)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TOML.replace("\n", "\r\n"),
        TOML.replace("\n", "\r"),
        TOML.replace(" = ", "\xa0= "),
        TOML.replace("[columns]\nplayer", "[Columns]\nPLAYER").replace("min_rows = 5", 'Min-Rows = "5"'),
    ],
)
def test_a_retyped_profile_is_the_same_profile(tmp_path, text):
    assert load_profile(saved(tmp_path, text, "game.toml")) == parse_profile(TOML)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TOML.replace("outcome", "outcom"), "unknown key `columns.outcom`. Did you mean 'outcome'"),
        (TOML.replace("[stats]", "min_rows = 9\n[stats]"), "`min_rows` belongs at the top"),
        (TOML.replace('outcome = "win"', ""), "needs the key `outcome`"),
        (TOML.replace('"win"', "win"), r"line 6.*\n *outcome = win"),
        (TOML.encode("utf-16"), "not UTF-8"),
        ("", "is empty"),
        ("#" * (1 << 21), "over the limit"),
        (TOML + "".join(f's{number} = "kills"\n' for number in range(300)), "200"),
    ],
    ids=range(8),
)
def test_a_bad_profile_names_its_fault(tmp_path, text, message):
    with pytest.raises(ProfileError, match=message):
        load_profile(saved(tmp_path, text, "game.toml"))


@given(st.integers(0, len(TOML)), st.integers(0, 12), st.text("\"'[]=.,#\\\n\0 a1é", max_size=4))
def test_any_edit_of_a_profile_gives_a_table_or_our_own_error(start, length, typed):
    with suppress(PullweightError):
        assert len(pw.read(GAMES, profile=parse_profile(TOML[:start] + typed + TOML[start + length :]))) <= len(GAMES)


@pytest.mark.parametrize("line", ['"kills - deaths"', '"kills >= 0"', '"role"', '"win"', '"player"'])
@given(EXPRESSIONS)
def test_any_expression_gives_a_table_or_our_own_error(line, expression):
    with suppress(PullweightError):
        table = pw.read(GAMES, profile=parse_profile(TOML.replace(line, json.dumps(expression))))
        assert table.frame["stat:net"].is_finite().all()


@pytest.fixture(scope="module", params=["wss", "kitscore", "sheep"])
def model_text(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    pw.fit(pw.read(GAMES, profile=parse_profile(TOML)), method=request.param).save(path)
    return path.read_text()


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 3)):
            yield value, key
            yield from places(value[key])


@given(st.data())
def test_any_damaged_model_scores_or_gives_our_own_error(tmp_path_factory, model_text, data):
    document = json.loads(model_text)
    found = list(places(document))
    (parent, key), (other, other_key) = (found[data.draw(st.integers(0, len(found) - 1))] for _ in range(2))
    parent[key] = data.draw(VALUES | st.just(json.loads(json.dumps(other[other_key]))))
    if data.draw(st.integers(0, 5)) == 5:
        del parent[key]
    with suppress(PullweightError):
        model = pw.load(saved(tmp_path_factory.getbasetemp(), json.dumps(document), "damaged.json"))
        assert len(model.score(GAMES, per="row")) <= len(GAMES)
        model.score(GAMES)
