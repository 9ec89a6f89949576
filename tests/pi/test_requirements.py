"""The pins that first use installs are those that the engine declares and the tests run on."""

import re
import sys

import pytest
from packaging.requirements import Requirement

from harness import CHECKOUT

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
REQUIRED = [Requirement(line) for line in PROJECT["dependencies"]]
FAST = [Requirement(line) for line in PROJECT["optional-dependencies"]["fast"]]
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64", "python_version": "3.10"}


def pins(name):
    return [Requirement(line) for line in (CHECKOUT / name).read_text().splitlines() if not line.startswith("#")]


def applies(requirement, system):
    return not requirement.marker or requirement.marker.evaluate(system)


@pytest.mark.parametrize("system", [{}, INTEL_MAC | {"python_full_version": "3.10.0"}])
def test_every_dependency_is_pinned_within_its_range(system):
    pinned = {pin.name: pin.specifier for pin in pins("requirements.txt") if applies(pin, system)}

    for declared in REQUIRED + FAST:
        if applies(declared, system):
            assert declared.name in pinned, f"{declared.name} has no pin: run scripts/pin"
            assert str(pinned[declared.name]).removeprefix("==") in declared.specifier


def test_neither_pip_nor_the_shim_insists_on_a_package_of_the_fast_path():
    listed = re.search(r"const OPTIONAL = \[(.*?)\]", (CHECKOUT / "extension/engine/venv.ts").read_text(), re.S)[1]
    fast = {requirement.name for requirement in FAST}

    assert fast == {"google-re2", "ahocorasick-rs"}
    assert fast <= set(re.findall(r'"(.+?)"', listed))
    assert not fast & {requirement.name for requirement in REQUIRED}


def test_the_tests_run_on_the_versions_that_users_get():
    def versions(name):
        return {(pin.name, pin.specifier) for pin in pins(name)}

    assert versions("requirements.txt") <= versions("requirements-dev.txt")
