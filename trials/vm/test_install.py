"""Installing again, and failing to."""

import pytest

from trials.vm.gateway import CONFIG, INSTALL, MODEL, STATE, frame, set_pin, start_afresh
from trials.waiting import wait_for

KEPT = f"sha256sum {CONFIG} {MODEL} {STATE}/pin.json"
PACKAGES = "ls /opt/firedamp/current/lib/python3.11/site-packages"
INSTALLED = (
    "readlink /opt/firedamp/current; ls /opt/firedamp/releases; cat /etc/systemd/system/firedamp*.service"
)


def test_ready_and_unprivileged(machine):
    assert machine.unit_property("SubState") == "running"
    assert machine.unit_property("UnitFileState") == "enabled"
    status = machine.run(f"cat /proc/{machine.unit_property('MainPID')}/status")
    assert "Uid:\t0" not in status and "CapBnd:\t0000000000000000" in status and "Seccomp:\t2" in status
    print(machine.run("systemd-analyze security --no-pager | grep firedamp"))


def test_second_install_keeps_everything(machine):
    start_afresh(machine)
    wait_for(
        lambda: "over its range" in machine.run("edge-console why"),
        "a latched alarm",
        meanwhile=lambda: machine.send(frame(ch4=100)),
    )
    machine.send(frame())
    set_pin(machine)
    kept = machine.run(KEPT)
    events = machine.run("edge-console events --json")
    release = machine.run("readlink /opt/firedamp/current")

    machine.run(INSTALL)
    assert machine.run("readlink /opt/firedamp/current") != release
    assert machine.run(KEPT) == kept
    assert machine.run("edge-console events --json").startswith(events)
    machine.type("why", "over its range")


@pytest.mark.parametrize(
    ("damage", "complaint", "restarts"),
    [
        ("truncate --size 1000 wheels/numpy-*.whl", "is damaged or was changed", False),
        ("python3 -m zipfile -c wheels/smbus2-*.whl systemd", "is damaged or was changed", False),
        ("sed -i 's/edge-daemon run/edge-daemon crash/' systemd/firedamp.service", "did not start", True),
    ],
    ids=["damaged wheel", "replaced wheel", "daemon that cannot start"],
)
def test_failed_install_leaves_the_old_one(machine, damage, complaint, restarts):
    before = machine.run(INSTALLED)
    pid = machine.unit_property("MainPID")
    machine.run(f"rm -rf /root/bad; cp -a /root/bundle /root/bad; cd /root/bad; {damage}")
    status, text = machine.attempt("/root/bad/systemd/install.sh")
    assert status != 0 and complaint in text and "not installed" in text, text
    assert machine.run(INSTALLED) == before
    assert (machine.unit_property("MainPID") != pid) == restarts
    machine.run("systemctl is-active firedamp; edge-console status")


def test_install_from_a_clone(machine):
    """With no network it names the cure. Given its downloads in a folder, it installs."""
    install = "/root/clone/systemd/install.sh"
    machine.run("tar -xf /root/clone.tar -C /root")
    before = machine.run(INSTALLED)
    kept = machine.run(f"sha256sum {CONFIG}")
    from_bundle = machine.run(PACKAGES)
    status, text = machine.attempt(install)
    assert status != 0 and "use a bundle" in text, text
    assert machine.run(INSTALLED) == before

    machine.run("for deb in /root/downloads/*.deb; do dpkg-deb --extract $deb /; done")
    machine.run(f"PIP_NO_INDEX=1 PIP_FIND_LINKS='/root/downloads /root/bundle/wheels' {install}")
    assert machine.run(INSTALLED) != before and machine.run(f"sha256sum {CONFIG}") == kept
    assert machine.run(PACKAGES) == from_bundle
    machine.run("systemctl is-active firedamp; edge-console status")
