"""Keeps pandas from being imported by a command that does not need it."""

import sys

import pyarrow as pa


class _NoPandas:
    """A finder of modules, for which pandas is not installed."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name=name)


def keep_pandas_unloaded() -> None:
    """Have pyarrow work as it does with no pandas installed, which saves a third of a short command's time.

    At its first array, pyarrow imports pandas to see whether it was given a Series. It tries only once, and
    no command gives it one. pandas can still be imported afterwards. This is not for the library, whose
    caller may use the two together.
    """
    finder = _NoPandas()
    sys.meta_path.insert(0, finder)
    try:
        pa.array([""])
    finally:
        sys.meta_path.remove(finder)
