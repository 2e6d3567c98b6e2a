import pytest

from tests.pick.stand_ins import Bench


@pytest.fixture(scope="session")
def bench():
    return Bench()
