import pytest

from package import newcomer
from support.site import hosting


@pytest.fixture(scope="session")
def home(site):
    """The address of the site's front page."""
    with hosting(site) as host:
        yield f"{host}/base/mkdocs/"


@pytest.fixture(scope="session")
def newcomers_folder(home, tmp_path_factory):
    """A folder outside the checkout, whose `.venv` has the wheel that the site serves."""
    folder = tmp_path_factory.mktemp("newcomer")
    newcomer.install(home, folder)
    return folder
