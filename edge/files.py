"""Writing files so that a power cut leaves the old one or the new one, whole."""

import glob
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path


def write_atomically(files: Mapping[Path, bytes], mode: int | None = None) -> None:
    """Write each file under a temporary name, and put them in place only when all are safely on disk.

    A `mode` is set whatever the umask is.
    """
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in files}
    try:
        for path, draft in drafts.items():
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode or 0o666)) as file:
                if mode:
                    with suppress(PermissionError):  # some file systems have no modes
                        draft.chmod(mode)
                _give_to_folders_owner(draft)
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
            _sync_folder(path.parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()


def remove_drafts(path: Path) -> None:
    """Remove what a killed `write_atomically` left of a file. The caller must keep other writers out."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.tmp"):
        draft.unlink()


def _give_to_folders_owner(path: Path) -> None:
    """Give a file that root writes to its folder's owner, so that the daemon can still use it."""
    if os.name == "posix" and os.geteuid() == 0:
        with suppress(PermissionError):
            folder = path.parent.stat()
            os.chown(path, folder.st_uid, folder.st_gid)


def _sync_folder(folder: Path) -> None:
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
