"""Packs the installer and every wheel that a gateway needs, so that it installs with no network."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
GLIBC_MINORS = range(17, 37)  # up to Debian 12's 2.36; pip takes only the tags that it is given


def pip(*arguments: str | Path) -> None:
    if subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments]).returncode:
        sys.exit("No bundle was made. Check the network, and that wheels exist for that ARCH and PY.")


def wheel_options(arch: str, python: str) -> list[str]:
    tags = ["linux", "manylinux2014", *(f"manylinux_2_{minor}" for minor in GLIBC_MINORS)]
    return [
        "--only-binary=:all:",
        f"--python-version={python}",
        *(f"--platform={tag}_{arch}" for tag in tags),
    ]


def gather_wheels(folder: Path, arch: str, python: str, extras: str) -> None:
    pip("wheel", "--no-deps", "--wheel-dir", folder, HERE.parent)
    (wheel,) = folder.glob("firedamp-*.whl")
    wanted = f"{wheel}[{extras}]" if extras else wheel
    pip("download", *wheel_options(arch, python), "--dest", folder, wanted, "pip")
    (folder / "target").write_text(f"{arch} {python}")
    (folder / "extras").write_text(extras)


def for_gateway(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    """The laptop's owners and modes mean nothing there."""
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
    entry.mode = 0o755 if entry.isdir() or entry.name.endswith(".sh") else 0o644
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", default="aarch64", help="the gateway's `uname -m`, on a 64-bit system")
    parser.add_argument("--python", default="3.11", help="the gateway's Python, such as 3.11 or 3.13")
    parser.add_argument("--extras", default="", help="such as onnx")
    parser.add_argument("--output", type=Path, default=Path("dist"), help="a folder")
    options = parser.parse_args()

    name = f"firedamp-{options.arch}-py{options.python}"
    path = options.output / f"{name}.tar.gz"
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(HERE, Path(scratch, "systemd"), ignore=shutil.ignore_patterns("*.py", "__pycache__"))
        gather_wheels(Path(scratch, "wheels"), options.arch, options.python, options.extras)
        options.output.mkdir(parents=True, exist_ok=True)
        with tarfile.open(path, "w:gz") as archive:
            archive.add(scratch, name, filter=for_gateway)
    print(path)


if __name__ == "__main__":
    main()
