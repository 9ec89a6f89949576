import pytest

from tests.rpc.client import Engine


@pytest.fixture
def new_engine(tmp_path):
    """Makes engines on one home."""
    made = []

    def make(**options):
        made.append(Engine(tmp_path, **options))
        return made[-1]

    yield make
    for engine in made:
        engine.kill()


@pytest.fixture
def engine(new_engine):
    return new_engine()
