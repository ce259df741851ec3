"""The builds of the row routine, one for each set of vector instructions, and the choice among them.

hatch_build.py runs this file too, where there is no numpy.
"""

import platform
import re
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, NamedTuple

FOLDER = Path(__file__).with_name("routine")
PARTS = ("arrays", "envelope", "features", "machine", "rules", "model")  # each imports only those before it
MODULE = "row_routine"
DIRECTIVES = """\
# cython: infer_types=True, cdivision=True, binding=False, auto_pickle=False
# cython: embedsignature=True, embedsignature.format=clinic
"""


@cache
def source() -> str:
    """Return the routine's files as one module, so that the compiler can inline one in another."""
    joined = "".join((FOLDER / f"{part}.py").read_text("utf-8") for part in PARTS)
    return DIRECTIVES + re.sub(r"(?m)^from edge\.model\.routine\..*", "", joined)


class Build(NamedTuple):
    """The routine, compiled for one set of instructions."""

    name: str
    needs: tuple[str, ...] = ()  # features of the processor, as numpy names them
    flags: tuple[str, ...] = ()  # that let the compiler use those, and no others

    def path(self) -> Path:
        """Return its file. The name has the source's checksum, so that a build of older source is never used."""
        return FOLDER / f"{self.name}-{zlib.crc32(source().encode()):08x}.so"

    @cache  # noqa: B019, as there are few builds, and each lasts as long as the process
    def load(self) -> Any:
        """Return its RowRoutine class. Raise ImportError if it was not built, or not for this system."""
        spec = spec_from_file_location(MODULE, self.path())
        assert spec and spec.loader
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.RowRoutine


SSE2 = Build("sse2")
AVX2 = Build("avx2", ("AVX2", "FMA3"), ("-mavx2", "-mfma"))
AVX512 = Build("avx512", (*AVX2.needs, "AVX512F", "AVX512VL"), (*AVX2.flags, "-mavx512f", "-mavx512vl"))
NEON = Build("neon")


def builds_for(machine: str) -> list[Build]:
    """Return the builds for a kind of processor, the quickest first. Every such processor can run the last."""
    if machine == "x86_64":
        return [AVX512, AVX2, SSE2]
    return [NEON] if machine in ("aarch64", "arm64") else []


def runnable_builds() -> list[Build]:
    """Return the builds that this processor has the instructions for, the quickest first."""
    from numpy._core._multiarray_umath import __cpu_features__ as features

    return [each for each in builds_for(platform.machine()) if all(map(features.get, each.needs))]


@cache
def best_build() -> Build | None:
    """Return the quickest build that is installed and runs here, or None if there is none."""
    for build in runnable_builds():
        with suppress(ImportError):
            build.load()
            return build
    return None
