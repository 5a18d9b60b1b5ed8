import pytest

from tests.table.hoops import stream


@pytest.fixture(params=["held", "streamed"])
def either_way(request, monkeypatch):
    if request.param == "streamed":
        stream(monkeypatch)
