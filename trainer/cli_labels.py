"""The commands that choose rows to label, and correct a model with them."""

import click

group = click.Group()
