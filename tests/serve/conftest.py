import pytest
from serving import enrolled, served

from gaitcore.site import Site


@pytest.fixture
def gallery(tmp_path):
    with enrolled(tmp_path / "people.db", 1, 2) as gallery:
        yield gallery


@pytest.fixture
def site(gallery):
    with Site(gallery) as site:
        yield site


@pytest.fixture
def client(site):
    with served(site) as client:
        yield client
