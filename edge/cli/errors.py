"""How the commands give help and report a mistake. edge.errors stands apart, so that it needs no click."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from edge.errors import UserError, import_hint
from edge.text import printable

HELP_OPTIONS = {"help_option_names": ["-h", "--help"]}


@contextmanager
def reported(extra: str = "") -> Iterator[None]:
    """Turn each mistake into one line, with a non-zero exit. `extra` holds what the command may import."""
    try:
        yield
    except UserError as error:
        raise click.ClickException("\nError: ".join(printable(str(each)) for each in error.args)) from None
    except ImportError as error:
        raise click.ClickException(import_hint(error, extra)) from None
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise  # click exits quietly
        message = (
            f"{error.filename or 'output'}: {error.strerror}; check the path, its permissions and the disk"
        )
        raise click.ClickException(printable(message)) from None
