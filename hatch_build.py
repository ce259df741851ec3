"""Compiles the row routine into the wheel. Where that cannot be done, the wheel runs on numpy alone.

CC names the compiler. With FIREDAMP_ARCH, such as aarch64, it must make code for Linux on the
oldest processor of that kind.
"""

import os
import platform
import runpy
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUILDS = runpy.run_path(str(Path(__file__).parent / "edge/model/builds.py"))
FLAGS = [
    *("-shared", "-fPIC", "-O3", "-g0", "-DNDEBUG", "-fwrapv"),
    "-DPy_LIMITED_API=0x030B0000",  # so that one build serves Python 3.11 and every later one
    # These let sums use vector instructions. -ffast-math would also assume that no value is NaN.
    *(
        "-fassociative-math",
        "-fno-signed-zeros",
        "-fno-trapping-math",
        "-fno-math-errno",
        "-ffp-contract=fast",
    ),
]
# All that Python's stable headers need to know of a 64-bit Linux. A laptop's own pyconfig.h describes the laptop.
LINUX_CONFIG = {
    **dict.fromkeys(["HAVE_ERRNO_H", "HAVE_SSIZE_T", "HAVE_SYS_TYPES_H", "HAVE_UNISTD_H", "HAVE_WCHAR_H"], 1),
    **dict.fromkeys(["SIZEOF_INT", "SIZEOF_PID_T", "SIZEOF_WCHAR_T"], 4),
    **dict.fromkeys(["SIZEOF_LONG", "SIZEOF_LONG_LONG", "SIZEOF_SIZE_T", "SIZEOF_VOID_P"], 8),
    "WITH_DOC_STRINGS": 1,  # for help(model.classify)
}


class CannotCompile(Exception):
    """A tool is missing or failed. The message says which."""


def run(*command: str | Path, **options: Any) -> None:
    try:
        subprocess.run(command, check=True, capture_output=True, text=True, errors="replace", **options)
    except OSError as error:
        raise CannotCompile(
            f"{command[0]} cannot be run ({error.strerror}); install gcc, or set CC."
        ) from None
    except subprocess.CalledProcessError as error:
        raise CannotCompile(f"The compiler said:\n{error.stderr}") from None


def linux_headers(own: Path, folder: Path) -> Path:
    """Copy this Python's headers into a folder, and make them describe a 64-bit Linux."""
    shutil.copytree(own, folder)
    lines = [f"#define {name} {value}\n" for name, value in LINUX_CONFIG.items()]
    (folder / "pyconfig.h").write_text("".join(lines))
    return folder


def compile_routine(other_arch: str | None, folder: Path) -> list[Path]:
    """Compile each build for this machine, or for Linux on `other_arch`, into a folder. Return the files."""
    arch = other_arch or platform.machine()
    builds = BUILDS["builds_for"](arch)
    if not builds:
        raise CannotCompile(f"There is no build for {platform.system()} on {arch}.")
    headers = Path(sysconfig.get_path("include"))
    if not (headers / "Python.h").exists():
        raise CannotCompile(f"{headers} has no Python.h; install python3-dev.")
    if other_arch:
        headers = linux_headers(headers, folder / "include")
    is_mac = sys.platform == "darwin" and not other_arch
    linking = ["-undefined", "dynamic_lookup"] if is_mac else ["-s", "-lm"]
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if not other_arch:  # a compiler's own default may be this very processor, and a wheel may be copied
        compiler.append("-march=x86-64" if arch == "x86_64" else "-march=armv8-a")

    module = BUILDS["MODULE"]
    (folder / f"{module}.py").write_text(BUILDS["source"](), "utf-8")
    run(sys.executable, "-m", "cython", f"{module}.py", cwd=folder)

    def compile_one(build: Any) -> Path:
        name = build.path().name
        run(*compiler, *FLAGS, *build.flags, f"-I{headers}", f"{module}.c", "-o", name, *linking, cwd=folder)
        return folder / name

    with ThreadPoolExecutor() as pool:
        return list(pool.map(compile_one, builds))


class RoutineHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        other_arch = os.environ.get("FIREDAMP_ARCH")
        self.scratch = tempfile.TemporaryDirectory()  # the wheel is packed from it later
        try:
            files = compile_routine(other_arch, Path(self.scratch.name))
        except CannotCompile as error:
            self.app.display_warning(
                f"Note: models will run on numpy, which is slower than compiled code. {error}"
            )
            return
        if version == "editable":
            self.replace_in_source(files)
            return
        system = f"linux_{other_arch}" if other_arch else sysconfig.get_platform()
        build_data["tag"] = "cp311-abi3-" + system.replace("-", "_").replace(".", "_")
        build_data["pure_python"] = False
        build_data["force_include"] |= {str(file): f"edge/model/routine/{file.name}" for file in files}

    def replace_in_source(self, files: list[Path]) -> None:
        folder = BUILDS["FOLDER"]
        for old in folder.glob("*.so"):
            old.unlink()  # and not overwritten, since a running program may have it open
        for file in files:
            shutil.copy(file, folder)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
