"""What is on trial: bundles made from a clean clone of one commit, and models trained on this machine."""

import shutil
import subprocess
import sys
import tomllib
from functools import cached_property
from pathlib import Path

from tests.support import GAS_OPTIONS, GAS_TABLE, export

CHECKOUT = Path(__file__).parents[1]
KERNELS = ["monotone", "rbf", "laplacian", "linear", "poly"]
VENV_PACKAGES = ["python3.11-venv", "python3-pip-whl", "python3-setuptools-whl", "python3-distutils"]


def output(*command, check=True, **options):
    """Run a command, and return what it printed."""
    return subprocess.run(command, check=check, stdout=subprocess.PIPE, text=True, **options).stdout


class Product:
    def __init__(self, folder, revision):
        self.folder = folder
        self.clone = folder / "clone"
        self.commit = output("git", "-C", CHECKOUT, "rev-parse", "--short", revision).strip()
        output("git", "clone", "--quiet", "--no-checkout", CHECKOUT, self.clone)
        output("git", "-C", self.clone, "switch", "--quiet", "--detach", self.commit)

    @cached_property
    def models(self):
        """The path of a model of the example table for each kernel, trained by the checkout."""
        return {
            kernel: export(GAS_TABLE, self.folder / kernel, *GAS_OPTIONS, "--kernel", kernel)
            for kernel in KERNELS
        }

    def own_model(self):
        """Install this commit's trainer, and return the path of its model of the example table."""
        venv, prefix = self.folder / "trainer", self.folder / "mine"
        output(sys.executable, "-m", "venv", venv)
        output(venv / "bin/pip", "install", "--quiet", "--no-compile", f"{self.clone}[train]")
        output(venv / "bin/edge-train", "export", GAS_TABLE, *GAS_OPTIONS, "--quiet", "-o", prefix)
        return prefix.with_suffix(".lssvm")

    def bundle(self, arch, *options):
        """Return the path of the bundle for that architecture, which is made once."""
        path = self.folder / f"firedamp-{arch}-py3.11.tar.gz"
        if not path.exists():
            script = self.clone / "systemd/bundle.py"
            output(sys.executable, script, "--arch", arch, "--output", self.folder, *options)
        return path

    def take_builds_from(self, packages):
        """Copy an install's compiled routine into the clone, which is what pytest imports."""
        for build in packages.glob("edge/model/routine/*.so"):
            shutil.copy(build, self.clone / "edge/model/routine")

    def clone_with_downloads(self):
        """Return an archive of the clone, and of what its installer would download beside a bundle's wheels."""
        downloads = self.folder / "downloads"
        path = self.folder / "clone.tar"
        build_tools = self.clone / "systemd/locks/build.txt"
        output(sys.executable, "-m", "pip", "download", "--quiet", "--dest", downloads, "-r", build_tools)
        output("apt-get", "download", "-qq", *VENV_PACKAGES, cwd=downloads)
        output("tar", "-cf", path, "-C", self.folder, self.clone.name, downloads.name)
        return path

    def board_libraries(self):
        """Return an archive of the libraries of the `board` extra."""
        project = tomllib.loads((self.clone / "pyproject.toml").read_text("utf-8"))["project"]
        target, path = self.folder / "board-libraries", self.folder / "board-libraries.tar"
        wanted = project["optional-dependencies"]["board"]
        output(sys.executable, "-m", "pip", "install", "--quiet", "--target", target, *wanted)
        output("tar", "-cf", path, "-C", self.folder, target.name)
        return path

    def install_here(self):
        """Install the locked gateway on this machine, once, and return the folder of its commands."""
        venv = self.folder / "venv"
        if not venv.exists():
            output(sys.executable, "-m", "venv", venv)
            output(venv / "bin/pip", "install", "--quiet", "-r", self.clone / "systemd/locks/base.txt")
            output(venv / "bin/pip", "install", "--quiet", self.clone)
        return venv / "bin"
