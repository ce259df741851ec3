"""The options of every command that connects to a broker. Each has the name of a key in [mqtt]."""

import click


def _not_empty(ctx: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text == "":  # an empty --ca-file must not quietly mean the system's certificates
        raise click.BadParameter("it is empty")
    return text


def _option(flag: str, metavar: str, help: str) -> click.Option:
    return click.Option([flag], metavar=metavar, help=help, callback=_not_empty)


BROKER_OPTIONS = [
    _option("--ca-file", "FILE", "Trust these PEM certificates, in place of the system's."),
    _option("--cert-file", "FILE", "A client certificate for TLS."),
    _option("--key-file", "FILE", "That certificate's key."),
    _option("--username", "NAME", "The user at the broker."),
    _option("--password-file", "FILE", "A file whose first line is the password."),
    click.Option(["--allow-unencrypted-password"], is_flag=True, help="Let the password go over mqtt://."),
]
