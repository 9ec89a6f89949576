import pytest

from harness import CHECKOUT, ECHO
from harness.invented import GITHUB_TOKEN


def test_pi_masks_after_install_and_the_key_outlasts_uninstall(pimask, home, new_pi, provider):
    del home.env["PIMASK_PYTHON"]
    assert "not registered" in pimask("uninstall").stdout
    assert pimask("install").stdout == pimask("install").stdout

    assert new_pi(extensions=[]).say(f"«{GITHUB_TOKEN}»", ECHO).reply == GITHUB_TOKEN
    assert not provider.leaks(GITHUB_TOKEN)

    pimask("uninstall")
    assert not list(home.agent.glob("extensions/*"))
    assert (home.agent / "pimask/machine.key").exists()


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_file_of_the_users_is_left_alone(pimask, home, command):
    mine = home.write(home.agent / "extensions/pimask.ts", "// mine")
    assert "left alone" in pimask(command, code=1).stderr
    assert mine.read_text() == "// mine"


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_a_copy_that_came_by_pi_install_is_pis_to_remove(pimask, home, command):
    home.settings(packages=[str(CHECKOUT)])
    assert "`pi remove`" in pimask(command, code=1).stderr


def test_a_replaced_extension_is_pointed_out(pimask, home):
    home.settings(packages=["npm:pi-envguard"])
    assert "pi-envguard is installed too" in pimask("install").stdout
