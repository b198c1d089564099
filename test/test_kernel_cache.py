"""The cache, in a copy of the package that has two small modules in place of the rest."""

import ast
import os
import shutil
import subprocess
import sys

import pytest

from clutter_perception.kernel_cache import PACKAGE, imported_files

CALLER = """
from .compiled import kernel
from .callee import FACTOR, offset

@kernel
def answer(x):
    return FACTOR * x + offset()
"""
CALLEE = """
from .compiled import kernel
FACTOR = {}

@kernel
def offset():
    return {}
"""
ASK = "from copied.caller import answer; print(answer(10), sum(answer.stats.cache_hits.values()))"


@pytest.fixture
def package(tmp_path):
    (folder := tmp_path / "copied").mkdir()
    for name in ("compiled.py", "kernel_cache.py"):
        shutil.copy(PACKAGE / name, folder)
    for name, text in (("__init__", ""), ("caller", CALLER), ("callee", CALLEE.format(2, 1))):
        (folder / f"{name}.py").write_text(text)
    return folder


def ask(package):
    """The kernel's answer, and whether it came from the cache."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment["XDG_CACHE_HOME"] = str(package.parent / "home")
    run = subprocess.run(
        [sys.executable, "-Bc", ASK], cwd=package.parent, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    return tuple(map(int, run.stdout.split()))


def test_a_change_in_another_file_gives_fresh_kernels_and_removes_the_stale(package):
    assert [ask(package), ask(package)] == [(21, 0), (21, 1)]
    for factor, offset in ((3, 1), (3, 5)):
        (package / "callee.py").write_text(CALLEE.format(factor, offset))
        assert ask(package) == (10 * factor + offset, 0)
        assert len(list(package.rglob("*.kernel"))) == 2


def test_damaged_files_are_rebuilt(package):
    ask(package)
    emptied, altered = sorted(package.rglob("*.kernel"))
    emptied.write_bytes(b"")
    data = altered.read_bytes()
    altered.write_bytes(data[:500] + bytes(8) + data[508:])
    assert [ask(package), ask(package)] == [(21, 0), (21, 1)]


def test_it_falls_back_on_the_users_cache_and_runs_with_none(package):
    (package / "__pycache__").touch()  # a file in the folder's place stops even root
    assert [ask(package), ask(package)] == [(21, 0), (21, 1)]
    shutil.rmtree(package.parent / "home")
    (package.parent / "home").touch()
    assert ask(package) == (21, 0)


def test_every_import_within_the_package_is_seen():
    for module in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(module.read_text())):
            if isinstance(node, ast.Import):
                assert not any(alias.name.startswith(PACKAGE.name) for alias in node.names), module
            elif isinstance(node, ast.ImportFrom):
                assert node.level or not node.module.startswith(PACKAGE.name), module
                if node.level and node.module:
                    target = module.parents[node.level - 1].joinpath(*node.module.split("."))
                    assert {target.with_suffix(".py"), target / "__init__.py"} & imported_files(module), module
