"""The monitor: time and readings in, a verdict out. It has no clock, port, file or thread.

Start at `Monitor.step` in monitor.py. A reading goes through these steps:

    sensors     whether the reading can be used
    checks      what it shows: a limit, a dead sensor, the model's class
    alerts      which warnings, faults and alarms stand, and when they clear
    proof       whether each channel lets the power stay on, or return
    trips       whether each trip is energised, released or locked
    verdict     the result, with its events
"""
