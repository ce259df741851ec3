"""How a forecast's trigger goes on and off. The trainer, the gateway and replay all run this code."""

import numpy as np
from numpy.typing import NDArray

from edge.model.card import Floats, Trigger
from edge.text import amount

FAR = 0.1  # of the limit


def triggered(trigger: Trigger, forecasts: Floats, was_on: bool = False) -> NDArray[np.bool_]:
    """Return whether the trigger is on after each of these forecasts, which are of successive samples."""
    goes_on = forecasts >= trigger.on
    decides = goes_on | (forecasts < trigger.off)  # between the two, it stays as it was
    decisions = np.append(was_on, goes_on[decides])
    return decisions[np.cumsum(decides)]


def is_far_below(trigger: Trigger, forecasts: Floats) -> NDArray[np.bool_]:
    """Return whether each forecast is so low that the trigger need not wait for the next sample to go off."""
    return forecasts < trigger.off - FAR * abs(trigger.limit)


def trigger_text(trigger: Trigger, unit: str) -> str:
    """Return a trigger in words, as in 'on at 0.93 and off below 0.91, for a limit of 1 %vol'."""
    return f"on at {trigger.on:g} and off below {trigger.off:g}, for a limit of {amount(trigger.limit, unit)}"
