from tests.pi.conftest import home, new_pi, pi, provider  # noqa: F401
