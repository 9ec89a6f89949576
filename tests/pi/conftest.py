import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from harness import CHECKOUT, Home, Pi, Provider


@pytest.fixture
def provider():
    with closing(Provider()) as provider:
        yield provider


@pytest.fixture
def home(tmp_path_factory, provider):
    # Pi tells the model its working directory, so the test's name is kept out of the path.
    return Home(tmp_path_factory.mktemp("pi"), provider)


@pytest.fixture
def new_pi(home):
    """Makes further Pis on the same home."""
    if os.name == "nt":
        pytest.skip("the harness cannot drive Pi on Windows")
    made = []

    def make(**options):
        made.append(Pi(home, **options))
        return made[-1]

    yield make
    for pi in made:
        pi.kill()


@pytest.fixture
def pi(new_pi):
    return new_pi()


@pytest.fixture
def neighbour(pi):
    """Loads neighbour.ts after pimask."""
    pi.extensions.append(Path(__file__).with_name("neighbour.ts"))


@pytest.fixture(params=["openai", "anthropic"])
def each_api(request, home):
    home.settings(defaultProvider=f"local-{request.param}")


@pytest.fixture
def package_copy(home):
    """The package as it is in the working tree, in a folder that a test may change."""
    copy = home.root / "pimask"
    for folder in ("extension", "src", "examples", "docs"):
        if (CHECKOUT / folder).exists():
            shutil.copytree(CHECKOUT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in CHECKOUT.iterdir():
        if file.is_file() and file.name != ".git":
            shutil.copy(file, copy)
    return copy
