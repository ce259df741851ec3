"""How many rows may be picked. The command line reads this without loading numpy."""

from trainer.option_checks import WholeNumber

PICKED = WholeNumber(1, 500)
PICKED_ROWS = 20
