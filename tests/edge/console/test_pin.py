import pytest

from edge.console.access import PinGuard
from edge.errors import UserError


def test_pin_guesses_slow_down_through_a_restart_and_a_login_times_out(tmp_path):
    pin_guard = PinGuard(tmp_path, 0)
    with pytest.raises(UserError, match="none is set"):
        pin_guard.log_in("0000", 0)
    pin_guard.set_pin("271828")
    assert b"271828" not in (tmp_path / "pin.json").read_bytes()
    assert not any(pin_guard.log_in("0000", now) for now in (0, 2, 6))
    pin_guard = PinGuard(tmp_path, 0)
    with pytest.raises(UserError, match="wait 8 s"):
        pin_guard.log_in("271828", 0)
    assert pin_guard.log_in("271828", 8)
    pin_guard.require_login(300)
    with pytest.raises(UserError, match="login first"):
        pin_guard.require_login(600)
