"""The commands that sign a model and send it to gateways."""

import click

group = click.Group()
