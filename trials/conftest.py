from pathlib import Path

import pytest

from trials.product import Product, output


def pytest_addoption(parser):
    parser.addoption("--commit", default="HEAD", help="the commit to put on trial")
    parser.addoption("--mirror", default="", help="a Debian mirror; the default is the one that apt uses")
    parser.addoption(
        "--roots",
        type=Path,
        default=Path("/var/cache/firedamp-trials"),
        help="where the Debian roots are kept between runs; every user must be able to read it",
    )


@pytest.fixture(scope="session")
def product(request, tmp_path_factory):
    product = Product(tmp_path_factory.mktemp("product"), request.config.option.commit)
    print(f"\nOn trial: {product.commit}")
    return product


@pytest.fixture(scope="session")
def debian_root(request):
    """A function that returns the folder of a Debian root for an architecture, and makes it if needed."""

    def make(arch):
        root = request.config.option.roots.resolve() / arch
        output(Path(__file__).with_name("roots.sh"), arch, root, request.config.option.mirror)
        return root

    return make
