"""The command that writes a first config."""

import click

group = click.Group()
