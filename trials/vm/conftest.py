import pytest

from trials.vm.gateway import INSTALL
from trials.vm.machine import Machine


@pytest.fixture(scope="session")
def bundle(product):
    return product.bundle("x86_64", "--extras", "scada,updates")


@pytest.fixture(scope="session")
def machine(product, bundle, debian_root, tmp_path_factory):
    """Booted, with Firedamp installed from the bundle."""
    folder = tmp_path_factory.mktemp("vm")
    files = [*product.models.values(), product.clone_with_downloads(), product.board_libraries()]
    machine = Machine(debian_root("amd64"), folder, [bundle, *files])
    try:
        machine.power_on()
        machine.type("", "login:")
        assert machine.attempt("python3 -c 'import ensurepip'")[0] != 0
        machine.run(f"cd /root; mkdir bundle; tar -xf {bundle.name} -C bundle --strip-components 1")
        print(machine.run(f"{INSTALL} --console ttyS0"))
        yield machine
    finally:
        machine.cut_power()


@pytest.fixture
def broker(machine):
    machine.run("systemctl start mosquitto")
    yield
    machine.run("systemctl stop mosquitto")
