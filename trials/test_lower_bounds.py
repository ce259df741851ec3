"""The tests, on the oldest Python and the oldest release of each library that pyproject.toml allows."""

import json
import subprocess
import sys
import tomllib

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from trials.product import output

OLDEST_PYTHON = "3.11"


def lower_bounds(pyproject):
    """Return the oldest allowed version of each library, and of the build backend."""
    lines = pyproject["build-system"]["requires"] + pyproject["project"]["dependencies"]
    for extra in pyproject["project"]["optional-dependencies"].values():
        lines += extra
    return {
        canonicalize_name(requirement.name): Version(bound.version)
        for requirement in map(Requirement, lines)
        for bound in requirement.specifier
        if bound.operator == ">="
    }


def test_lower_bounds(product, tmp_path):
    python = tmp_path / "venv/bin/python"
    pyproject = tomllib.loads((product.clone / "pyproject.toml").read_text("utf-8"))

    def uv(*arguments, **options):
        return output(sys.executable, "-m", "uv", *arguments, cwd=product.clone, **options)

    uv("venv", "--quiet", "--python", OLDEST_PYTHON, tmp_path / "venv")
    # The test tools have no bounds, so they are left out of this step.
    oldest = uv(
        *("pip", "compile", "pyproject.toml", "-", "--all-extras", "--python", python),
        *("--resolution", "lowest-direct", "--only-binary", ":all:"),
        input="\n".join(pyproject["build-system"]["requires"]),
    )
    install = ["pip", "install", "--quiet", "--compile-bytecode", "--python", python]
    uv(*install, "--requirement", "-", "--group", "test", input=oldest)
    uv(*install, "--no-deps", "--no-build-isolation", ".")
    product.take_builds_from(tmp_path / f"venv/lib/python{OLDEST_PYTHON}/site-packages")

    # A bound is untried if it has no wheel, or if another library needs a later release.
    packages = json.loads(uv("pip", "list", "--quiet", "--format", "json", "--python", python))
    installed = {package["name"]: Version(package["version"]) for package in packages}
    bounds = lower_bounds(pyproject)
    assert {name: installed[name] for name in bounds} == bounds

    tests = subprocess.run([python, "-m", "pytest", "--quiet", "-n", "auto"], cwd=product.clone)
    assert tests.returncode == 0
