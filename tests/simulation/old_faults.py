"""Faults that a gateway has really had, each put back by one patch, to show that the simulation finds them."""

import math
from unittest.mock import patch

from edge.daemon import boards, loop, requests
from edge.daemon.storage import saved_state
from edge.journal import batch
from edge.monitor import origins
from edge.monitor.checks import dropout
from edge.monitor.plan import channel
from edge.monitor.power import proof, switching, trips
from edge.worker import Worker
from firmware_bridge.drivers.modbus.line import Coils
from firmware_bridge.relays import Wish


def saving_needs_free_space():
    def replace_the_file(file, data, reserve_bytes):
        file._create(data, 4 * len(data))

    return patch.object(saved_state.AlarmsFile, "_write", replace_the_file)


def a_hung_write_is_no_fault():
    return patch.object(Worker, "trouble", lambda worker: "")


def a_reply_to_a_write_is_believed():
    written = {}
    write = Coils.write

    def remember(coils, number, energised):
        write(coils, number, energised)
        written[number] = energised

    def recall(coils, numbers):
        return {number: written.get(number, False) for number in numbers}

    return patch.multiple(Coils, write=remember, read=recall)


def a_stop_tries_only_once():
    return patch.multiple(loop, RELEASE_FOR_S=0, LAST_RELEASE_S=0.01)


def the_heartbeat_never_stops():
    return patch.object(switching.Outputs, "_is_known_safe", lambda *_: True)


def ack_restores_power():
    return patch.object(trips.Trips, "_lock_for_alarms", lambda _: None)


def a_silenced_alarm_stays_silent():
    return patch.object(channel.Channel, "severity", lambda *_: 0.0)


def only_exactly_zero_is_a_dead_head():
    return patch.object(dropout, "_is_nearly_zero", lambda channel, highs, value: value < 1e-7)


def another_sensor_clears_an_alarm():
    return patch.object(origins, "_reads_differently", lambda *_: False)


def a_request_never_expires():
    answer = requests.answer

    def answer_however_late(deciding_loop, pending):
        pending.expires = math.inf
        answer(deciding_loop, pending)

    return patch.object(requests, "answer", answer_however_late)


def an_inhibit_restores_power():
    return patch.object(proof, "_is_fresh_air", lambda sample: sample.inhibited_s > 0)


def each_damaged_line_cuts():
    return patch.object(proof, "DAMAGE_LASTS_S", 0)


def a_board_that_lost_power_is_energised_again():
    def wish(verdict, name):
        return Wish.ENERGISE if verdict.outputs[name] else Wish.RELEASE

    return patch.object(boards, "_wish", wish)


def a_peak_waits_for_its_batch():
    return patch.object(batch.Batch, "hurry", lambda *_: None)


FAULTS = [
    saving_needs_free_space,
    a_hung_write_is_no_fault,
    a_reply_to_a_write_is_believed,
    a_stop_tries_only_once,
    the_heartbeat_never_stops,
    ack_restores_power,
    a_silenced_alarm_stays_silent,
    only_exactly_zero_is_a_dead_head,
    another_sensor_clears_an_alarm,
    a_request_never_expires,
    an_inhibit_restores_power,
    each_damaged_line_cuts,
    a_board_that_lost_power_is_energised_again,
    a_peak_waits_for_its_batch,
]
