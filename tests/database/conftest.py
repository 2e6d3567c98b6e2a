import pytest

from database import Workspace
from tests.database.samples import copy_of_sample


@pytest.fixture
def sample(tmp_path):
    """With the part Carton, the connector Socket, and the jobs Insert and Stack."""
    with Workspace(copy_of_sample(tmp_path / "sample")) as opened:
        yield opened
