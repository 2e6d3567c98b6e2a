import pytest

from tests.annotate.scenes import service_on


@pytest.fixture
def service(workspace):
    return service_on(workspace)
