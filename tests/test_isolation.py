"""Tests keep away from a real installation, whatever the shell that starts them has set."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from platformdirs import user_data_path

from tests.support.installation import ROOT


@pytest.fixture
def in_an_operators_shell(tmp_path):
    """Runs Python where the named home and the default one both lie in `tmp_path`."""
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "bounty.settings",
        "BOUNTY_HOME": str(tmp_path / "named"),
        "XDG_DATA_HOME": str(tmp_path / "default"),
    }
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True
    )


def test_the_home_is_a_throwaway_one(settings):
    assert settings.BOUNTY_HOME.name.startswith("bounty-test-")
    assert Path(os.environ["BOUNTY_HOME"]).resolve() == settings.BOUNTY_HOME
    if sys.platform == "linux":
        assert user_data_path("bounty-triage").resolve().is_relative_to(settings.BOUNTY_HOME)


def test_settings_named_in_the_environment_are_not_used(in_an_operators_shell, tmp_path):
    done = in_an_operators_shell("-m", "pytest", f"{__file__}::test_the_home_is_a_throwaway_one")
    assert done.returncode == 0, done.stdout + done.stderr
    assert not list(tmp_path.iterdir())


def test_settings_that_were_read_too_early_stop_the_run(in_an_operators_shell):
    done = in_an_operators_shell("-c", "import bounty.settings, tests.settings")
    assert "read first" in done.stderr
