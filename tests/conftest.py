"""Properties try the same examples in every run, so that a failure comes again. PIMASK_SEED draws other ones."""

import os

from hypothesis import HealthCheck, settings

settings.register_profile(
    "pimask",
    max_examples=int(os.environ.get("PIMASK_EXAMPLES", "200")),
    derandomize="PIMASK_SEED" not in os.environ,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("pimask")


def pytest_configure(config):
    config.option.hypothesis_seed = os.environ.get("PIMASK_SEED")
