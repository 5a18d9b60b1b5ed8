"""The public interface: each name in docs/python.md has a full docstring, and every example in a docstring runs."""

import asyncio
import doctest
import inspect
import re
from functools import partial, reduce
from importlib import import_module
from pathlib import Path

import pytest

import pullweight as pw
from pullweight.diagnose import Check
from pullweight.fetch import Blitz, Riot
from pullweight.store import Store
from tests.fetch.fetching import stand_in_environment  # noqa: F401
from tests.fetch.stand_in import RiotStandIn, WargamingStandIn

SOURCE = Path(pw.__file__).parent
REFERENCE = (Path(__file__).parent.parent / "docs" / "python.md").read_text()
CALLS = re.findall(r"`([\w.]+)\((.*?)\)`", "\n".join(re.findall(r"^\| (.*?) \|", REFERENCE, re.MULTILINE)))
WITH_EXAMPLES = [
    ".".join(file.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted(SOURCE.rglob("*.py"))
    if ">>> " in file.read_text()
]
NEED_A_SERVER = ("pullweight.fetch.", "pullweight.store.")
NAMES = {name: getattr(pw, name) for name in pw.__all__} | {"Store": Store, "Check": Check, "Card": pw.cards.Card}
NAMES |= {"Blitz": Blitz, "Riot": Riot}


def find(name):
    first, *rest = name.split(".")
    return reduce(getattr, rest, NAMES[first])


@pytest.mark.parametrize(("name", "listed"), [each for each in CALLS if each[0] != "len"], ids=lambda each: each[:30])
def test_a_listed_function_has_its_parameters_real_types_and_an_example(name, listed):
    signature, text = inspect.signature(find(name)), inspect.getdoc(find(name))
    parameters = [each for each in signature.parameters if each != "self"]
    assert set(re.findall(r"\w+", listed)) <= set(parameters)
    assert [each for each in parameters if not re.search(rf"^(\*?\w+, )*\*?{each}\b", text, re.MULTILINE)] == []
    assert "Any" not in str(signature)
    assert ">>> " in text


def test_every_exported_class_has_an_example():
    exported = [*NAMES.values(), *(getattr(part, name) for part in (pw.fetch, pw.simulate) for name in part.__all__)]
    classes = [each for each in exported if inspect.isclass(each) and not issubclass(each, Exception)]
    assert [each.__name__ for each in classes if ">>> " not in each.__doc__] == []


@pytest.mark.parametrize("module", [each for each in WITH_EXAMPLES if not each.startswith(NEED_A_SERVER)])
def test_the_examples_run(module):
    failed, tried = doctest.testmod(import_module(module))
    assert tried > failed == 0


def test_the_examples_of_clients_and_stores_run_against_stand_ins(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with WargamingStandIn(20) as wargaming, RiotStandIn(2) as riot:
        local = {"Blitz": partial(Blitz, base_url=wargaming.url, rate=5000), "Riot": partial(Riot, base_url=riot.url)}

        async def fill():
            async with local["Blitz"]("blitz-store", "eu") as tanks, local["Riot"]("league-store", "euw") as matches:
                await tanks.players("[HERO]")
                await matches.matches("Player 1#EUW")

        asyncio.run(fill())
        # Stores first, as the clients' examples add to them.
        for module in sorted((each for each in WITH_EXAMPLES if each.startswith(NEED_A_SERVER)), reverse=True):
            failed, tried = doctest.testmod(import_module(module), extraglobs=local)
            assert tried > failed == 0, module
