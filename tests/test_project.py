"""The project's own set-up: what it declares, and how its tests start."""

import ast
import os
import signal
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
PACKAGES = PYPROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]


def declared():
    """Return the libraries that the package, its build or one of its extras requires."""
    lines = PYPROJECT["project"]["dependencies"] + PYPROJECT["build-system"]["requires"]
    for extra in PYPROJECT["project"]["optional-dependencies"].values():
        lines += extra
    return [each for each in map(Requirement, lines) if each.name != "firedamp"]


def imported_libraries():
    """Return the top-level modules that the source imports, other than its own and Python's."""
    modules = set()
    for path in (path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                modules.add(node.module)
    return {module.partition(".")[0] for module in modules} - {*PACKAGES, *sys.stdlib_module_names}


def test_every_library_that_the_source_imports_is_declared():
    names = {canonicalize_name(each.name) for each in declared()}
    providers = packages_distributions()
    for module in imported_libraries():
        assert names & set(map(canonicalize_name, providers.get(module, [module]))), f"declare {module}"


def test_every_declared_library_has_a_lower_bound():
    assert [each.name for each in declared() if ">=" not in str(each.specifier)] == []


def test_a_child_hears_signals_that_pytest_was_told_to_ignore(tmp_path):
    (tmp_path / "test_child.py").write_text(
        "import subprocess, pytest\n"
        f"@pytest.mark.parametrize('number', {[*map(int, (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT))]})\n"
        "def test_it(number):\n"
        "    assert subprocess.run(f'ulimit -c 0; kill -{number} $$', shell=True).returncode == -number\n"
    )
    (tmp_path / "conftest.py").write_text((ROOT / "conftest.py").read_text())
    command = ["sh", "-c", 'trap "" HUP INT QUIT; exec "$0" -m pytest', sys.executable]
    plain = os.environ | {"PYTEST_ADDOPTS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=plain, capture_output=True, text=True)
    assert "3 passed" in result.stdout, result.stdout
