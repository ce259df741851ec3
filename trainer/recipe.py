"""The choices that make a training method, and their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from edge.errors import UserError, choices
from trainer.searches import SEARCHES, coefficients_of

Range = tuple[float, float]

SMALL_ROWS = 1000  # above so many, the held-out rows choose the number of vectors
EXACT_ROWS = 3000
REDUCED_VECTORS = 1024
MOST_VECTORS = 4096

CHOICES: dict[str, tuple[str, ...]] = {
    "search": tuple(SEARCHES),
    "machine": ("lssvm", "svm"),
    "kernel": ("auto", "monotone", "rbf", "laplacian", "linear", "poly", "sigmoid"),
    "multiclass": ("auto", "ovo", "ovr", "dag", "fuzzy"),
    "solver": ("exact", "apso", "firefly"),
    "select": ("all", "mi", "swarm"),
}
MACHINE_NAMES = {"lssvm": "LS-SVM", "svm": "C-SVM"}


@dataclass(frozen=True)
class Recipe:
    """A training method. It refuses choices that do not go together; options.py checks each one alone."""

    search: str = "pso"
    machine: str = "lssvm"
    kernel: str = "auto"
    multiclass: str = "auto"
    solver: str = "exact"
    select: str = "all"
    pca: int | None = None
    degree: int = 3
    population: int | None = None
    budget: int | None = None
    patience: int | None = None  # iterations with no gain, after which the search stops
    coefficient: Mapping[str, float] = field(default_factory=dict)  # the search's own, by name
    gamma: float | None = None  # the C-SVM's C
    sigma2: float | None = None
    gamma_range: Range | None = None
    sigma2_range: Range | None = None
    max_vectors: int | None = None
    plain: bool = False  # min/max scaling alone, as in the papers
    class_weight: Any = "balanced"  # or None, or a weight for each class index
    seed: int = 0

    def __post_init__(self) -> None:
        self._check_method()
        if self.solver == "firefly":  # it is its own search
            object.__setattr__(self, "search", "firefly")
        self._check_parameters()
        self._check_coefficients()

    def _check_method(self) -> None:
        if self.kernel == "sigmoid" and self.machine != "svm":
            raise UserError(
                "--kernel sigmoid is not positive definite, so --machine lssvm cannot use it; add --machine svm"
            )
        if self.kernel == "monotone" and not self.can_be_monotone:
            raise UserError(
                "--kernel monotone is a method of its own; leave out --machine, --solver, --multiclass and --pca"
            )
        if self.solver == "apso" and self.machine != "lssvm":
            raise UserError("--solver apso solves an LS-SVM; use it with --machine lssvm")
        if self.solver == "firefly" and self.machine != "svm":
            raise UserError("--solver firefly solves a C-SVM; use it with --machine svm")
        if self.solver == "firefly" and self.search not in (Recipe.search, "firefly"):
            raise UserError(
                f"--solver firefly finds C and the kernel's width itself; leave out --search {self.search}"
            )

    def _check_parameters(self) -> None:
        if self.kernel == "linear" and (self.sigma2 or self.sigma2_range):
            raise UserError("--kernel linear has no width; leave out --sigma2")
        if (
            self.is_fixed
            and self.solver == "exact"
            and self.select != "swarm"
            and (self.coefficient or self.patience)
        ):
            raise UserError(
                "with every parameter fixed there is no search; leave out --coefficient and --patience"
            )
        if self.gamma and self.gamma_range:
            raise UserError("give --gamma or --gamma-range, and not both")
        if self.sigma2 and self.sigma2_range:
            raise UserError("give --sigma2 or --sigma2-range, and not both")
        ranges = [bounds for bounds in (self.gamma_range, self.sigma2_range) if bounds]
        numbers = [number for number in (self.gamma, self.sigma2) if number is not None]
        numbers += [end for bounds in ranges for end in bounds]
        if not all(1e-9 <= number <= 1e9 for number in numbers):
            raise UserError("--gamma, --sigma2 and their ranges go from 1e-9 to 1e9")
        if any(low >= high for low, high in ranges):
            raise UserError("write a range as LOW,HIGH, with LOW below HIGH")

    def _check_coefficients(self) -> None:
        for name, value in self.coefficient.items():
            known = coefficients_of(self.search)
            if name not in known:
                cure = choices(name, known) if known else "it has none, so leave out --coefficient"
                raise UserError(f"the {self.search} search has no coefficient '{name}'; {cure}")
            if not known[name].includes(value):
                raise UserError(f"the coefficient {name} is {value:g}; give {known[name].describe()}")

    def reduced_size(self, rows: int) -> int | None:
        """Return how many vectors stand in for so many rows, or None if each row can be one."""
        if rows <= min(EXACT_ROWS, self.max_vectors or rows):
            return None
        return min(self.max_vectors or REDUCED_VECTORS, MOST_VECTORS)

    def chooses_size(self, rows: int) -> bool:
        """Say whether the held-out rows choose how many vectors stand in for so many rows."""
        return self.is_exact_lssvm and not self.max_vectors and rows > SMALL_ROWS

    @property
    def can_be_monotone(self) -> bool:
        return self.is_exact_lssvm and self.multiclass == "auto" and not self.pca

    @property
    def shapes_inputs(self) -> bool:
        """Say whether more than min/max scaling is fitted. A σ² that the user gives refers to min/max alone."""
        return not (self.plain or self.sigma2 or self.sigma2_range)

    @property
    def is_exact_lssvm(self) -> bool:
        return self.machine == "lssvm" and self.solver == "exact"

    @property
    def is_fixed(self) -> bool:
        """Say whether the user gave every parameter, so that there is nothing to search for."""
        return bool(self.gamma and (self.sigma2 or self.kernel == "linear"))

    def describe(self) -> str:
        """Return the method in a few words, such as 'rbf LS-SVM, pso search'."""
        parts = [f"{self.kernel} {MACHINE_NAMES[self.machine]}"]
        if self.solver != "firefly":
            parts.append("fixed parameters" if self.is_fixed else f"{self.search} search")
        parts += [f"{name} {value:g}" for name, value in self.coefficient.items()]
        for name in ("patience", "multiclass", "solver", "select", "pca"):
            value = getattr(self, name)
            if value != getattr(Recipe, name):
                parts.append(f"{name} {value}")
        return ", ".join(parts)
