"""The gateway that the virtual machine plays."""

from tests.support import CHANNELS, SAFE
from trials import relay_board

CONFIG = "/etc/firedamp/gateway.toml"
STATE = "/var/lib/firedamp"
SPARE = "/run/firedamp"
BOARD_PORT = "/dev/ttyS2"
MODEL = f"{STATE}/mine.lssvm"
INSTALL = "/root/bundle/systemd/install.sh"
DROP_IN = "/etc/systemd/system/firedamp.service.d/trial.conf"
CONSOLE_UNIT = "firedamp-console@ttyS0"
PIN = "246813"

WITH_MODEL = f"""
limits = "cn"
place = "face"
state_dir = "{STATE}"
hold_s = 1

[model]
path = "{MODEL}"
warning = ["3", "4"]
alarm = ["5"]
hold_s = 1

[devices.node]
driver = "lines"
port = "/dev/ttyS1"
stale_s = 3600   # so that one frame lasts while the trial is busy elsewhere
{CHANNELS}
"""

WITH_TRIP = f"""{WITH_MODEL}{relay_board.DEVICE.format(port=BOARD_PORT)}
[outputs]
power = {{ device = "board", relay = 0, role = "trip" }}
"""

PRINT_VERDICTS = f"""
[Service]
ExecStart=
ExecStart=/opt/firedamp/current/bin/edge-daemon run {CONFIG} --jsonl
# Not its name under virtio-ports: the daemon can start before udev makes that, and would get a plain file.
StandardOutput=file:/dev/vport0p2
StandardError=journal
"""


def frame(**changes):
    """Return the sensor node's line for fresh air, with changes."""
    return ",".join(f"{name}={value}" for name, value in (SAFE | changes).items()).encode() + b"\n"


def set_pin(machine):
    machine.run(rf"printf '{PIN}\n{PIN}\n' | edge-console pin")


def log_in(machine):
    """Give the PIN on the serial console."""
    machine.type("login", "PIN: ")
    machine.type(PIN, "Logged in")


def start_afresh(machine, config=WITH_MODEL, drop_in=""):
    """Restart the service with this config, the RBF model, and no saved state."""
    machine.run(f"systemctl stop firedamp; find {STATE} -mindepth 1 -delete; rm -rf {SPARE}")
    machine.run(f"install -o firedamp -g firedamp /root/rbf.lssvm {MODEL}")
    machine.write(CONFIG, config)
    machine.write(DROP_IN, drop_in)
    machine.verdicts.seen.clear()
    machine.run("systemctl daemon-reload; sync; systemctl start firedamp")
