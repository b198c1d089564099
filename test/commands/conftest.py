import shutil

import pytest
from click.testing import CliRunner

from clutter_perception.cli import main


def _invoke(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def run():
    """Runs a command, checks its exit status, and returns what it printed."""

    def run(*arguments, status=0):
        result = _invoke(*arguments)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture(scope="session")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rendered") / "scenes"
    view = ("--size", 320, 240, "--focal", 300, "--layout", "boxes", "--sensor", "clean", "--pitch", 45, "--roll", 0)
    assert _invoke("render", "--out", folder, "--count", 4, *view).exit_code == 0
    (folder / "folds.json").write_text('[["000000", "000001"], ["000002", "000003"]]')
    return folder


@pytest.fixture
def dataset(rendered, tmp_path):
    """Four rendered frames in two folds, which a test may change."""
    return shutil.copytree(rendered, tmp_path / "mes données")
