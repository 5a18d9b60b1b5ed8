"""What the tests of fetching share."""

import pytest

from pullweight.fetch import http
from tests.fetch.stand_in import KEY


@pytest.fixture(autouse=True)
def stand_in_environment(monkeypatch):
    """The stand-ins' key, no proxy, and retries that hardly wait. A test module takes it on by importing it."""
    for variable in ("WARGAMING_APPLICATION_ID", "RIOT_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(http, "_FIRST_BACKOFF_SECONDS", 0.002)
