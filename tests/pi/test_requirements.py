"""The pins that first use installs are those that the engine declares and the tests run on."""

import re

from packaging.requirements import Requirement

from harness import CHECKOUT


def pins(name):
    return [Requirement(line) for line in (CHECKOUT / name).read_text().splitlines() if not line.startswith("#")]


def test_every_dependency_is_pinned_within_its_range():
    block = re.search(r"^dependencies = \[(.*?)^\]", (CHECKOUT / "pyproject.toml").read_text(), re.S | re.M)[1]

    for declared in map(Requirement, re.findall(r'^\s*"(.+)",', block, re.M)):
        versions = [
            str(pin.specifier).removeprefix("==") for pin in pins("requirements.txt") if pin.name == declared.name
        ]
        assert versions, f"{declared.name} has no pin: run scripts/pin"
        assert all(version in declared.specifier for version in versions)


def test_the_tests_run_on_the_versions_that_users_get():
    def versions(name):
        return {(pin.name, pin.specifier) for pin in pins(name)}

    assert versions("requirements.txt") <= versions("requirements-dev.txt")
