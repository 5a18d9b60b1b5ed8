import pytest
from hypothesis import settings

import pullweight as pw
from tests.support import real

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def oracle():
    """Four years of professional League of Legends."""
    return pw.read(real("lol/oracle"))


@pytest.fixture(scope="session")
def league():
    return pw.simulate.league()
