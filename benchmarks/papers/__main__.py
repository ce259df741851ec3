"""Each paper's tables: as published, by the paper's protocol, and by nested folds.

python -m benchmarks.papers DATA_FOLDER [PART...]
"""

import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import click

from benchmarks.papers import coefficients, combustion, cuckoo, deep, firefly, gas_monitoring, mines, solvers
from trainer.fitting.threads import one_thread

PARTS = {
    "kernels": gas_monitoring.kernels,
    "coefficients": coefficients.tables,
    "sets": gas_monitoring.small_sets,
    "swarm-size": gas_monitoring.swarm_sizes,
    "mines": mines.tables,
    "deep": deep.small_sets,
    "drift": deep.drift_sets,
    "combustion": combustion.tables,
    "firefly": firefly.tables,
    "cuckoo": cuckoo.tables,
    "solvers": solvers.tables,
}
NEED_TORCH = {"deep", "drift"}


@click.command(help=__doc__)
@click.argument("data_folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(data_folder, parts):
    parts = parts or tuple(PARTS)
    if NEED_TORCH.intersection(parts) and not find_spec("torch"):
        raise click.ClickException(
            "the parts deep and drift need PyTorch: pip install -e '.[train]' --group papers"
        )
    warnings.filterwarnings("ignore", "The least populated class")  # Zoo has four amphibians
    for part in parts:
        start = time.process_time()
        try:
            with one_thread():
                for table in PARTS[part](data_folder):
                    print(table, end="\n\n", flush=True)
        except FileNotFoundError as error:
            raise click.ClickException(f"{error.filename} is missing; see docs/reference/papers.md") from None
        print(f"{part}: {time.process_time() - start:.0f} CPU seconds\n", flush=True)


if __name__ == "__main__":
    main()
