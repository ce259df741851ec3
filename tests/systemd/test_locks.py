"""The lock files, read with no network. If one of these fails, run `make lock`."""

import re

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from systemd.bundle import LOCKS, pins_for_gateway
from systemd.lock import HEADER, requirements_by_lock

WANTED = requirements_by_lock()
# No option, address or path can match, nor a local version such as 1.0+cpu.
HASHED_PIN = r"[a-z0-9-]+==[0-9.]+(post\d+)?( ; [\w .'<>=!*()]+)?( \\\n    --hash=sha256:[0-9a-f]{64})+\n"

each_gateway = pytest.mark.parametrize(
    "gateway",
    [(arch, python) for arch in ("aarch64", "x86_64") for python in ("3.11", "3.12", "3.13", "3.14")],
    ids="-".join,
)


def locked_versions(paths, gateway):
    """Return each package's version in these lock files, which must agree on it."""
    versions = {}
    for pin in pins_for_gateway("".join((LOCKS / path).read_text() for path in paths), *gateway):
        name, version = pin.split()[0].split("==")
        assert versions.setdefault(name, version) == version, f"{name} is locked at two versions"
    return versions


def test_each_extra_of_a_gateway_has_a_lock_file():
    assert {path.relative_to(LOCKS).as_posix() for path in LOCKS.rglob("*.txt")} == WANTED.keys()


@pytest.mark.parametrize("path", sorted(WANTED))
def test_a_lock_file_holds_only_versions_and_hashes(path):
    assert re.fullmatch(f"{re.escape(HEADER)}({HASHED_PIN})*", (LOCKS / path).read_text())


@each_gateway
def test_the_lock_satisfies_pyproject(gateway):
    for path, requirements in WANTED.items():
        paths = ["base.txt", path] if path.startswith("extras/") else [path]
        versions = locked_versions(paths, gateway)
        for requirement in map(Requirement, requirements):
            version = versions.get(canonicalize_name(requirement.name))
            assert version and version in requirement.specifier, f"{path} lacks {requirement}; run make lock"


@each_gateway
def test_the_extras_can_be_installed_together(gateway):
    assert locked_versions(WANTED.keys() - {"build.txt"}, gateway)
