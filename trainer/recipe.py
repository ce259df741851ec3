"""The choices that make a training method."""

from dataclasses import dataclass, fields
from typing import Any

from edge.errors import UserError, choices
from trainer.searches import SEARCHES

Range = tuple[float, float]

EXACT_ROWS = 3000
REDUCED_VECTORS, MOST_VECTORS = 1024, 4096

CHOICES: dict[str, tuple[str, ...]] = {
    "search": tuple(SEARCHES),
    "machine": ("lssvm", "svm"),
    "kernel": ("rbf", "linear", "poly", "sigmoid"),
    "multiclass": ("auto", "ovo", "ovr", "dag", "fuzzy"),
    "solver": ("exact", "apso", "firefly"),
    "select": ("all", "mi", "swarm"),
}


@dataclass(frozen=True)
class Recipe:
    search: str = "pso"
    machine: str = "lssvm"
    kernel: str = "rbf"
    multiclass: str = "auto"
    solver: str = "exact"
    select: str = "all"
    pca: int | None = None
    degree: int = 3
    population: int | None = None
    budget: int | None = None
    gamma: float | None = None  # the C-SVM's C
    sigma2: float | None = None
    gamma_range: Range | None = None
    sigma2_range: Range | None = None
    max_vectors: int | None = None
    plain: bool = False  # min/max scaling alone, as in the papers
    class_weight: Any = "balanced"  # or None, or a weight for each class index
    seed: int = 0

    def __post_init__(self) -> None:
        for name, known in CHOICES.items():
            if (value := getattr(self, name)) not in known:
                raise UserError(f"there is no --{name} '{value}'; {choices(str(value), known)}")
        for clash, message in self._clashes():
            if clash:
                raise UserError(message)

    def _clashes(self) -> list[tuple[object, str]]:
        svm, firefly = self.machine == "svm", self.solver == "firefly"
        numbers = [self.gamma, self.sigma2, *(self.gamma_range or ()), *(self.sigma2_range or ())]
        return [
            (
                self.kernel == "sigmoid" and not svm,
                "--kernel sigmoid is not positive definite, so --machine lssvm cannot use it; add --machine svm",
            ),
            (self.solver == "apso" and svm, "--solver apso solves an LS-SVM; use it with --machine lssvm"),
            (firefly and not svm, "--solver firefly solves a C-SVM; use it with --machine svm"),
            (
                firefly and self.search not in ("pso", "firefly"),
                f"--solver firefly finds C and the kernel's width itself; leave out --search {self.search}",
            ),
            (
                self.kernel == "linear" and (self.sigma2 or self.sigma2_range),
                "--kernel linear has no width; leave out --sigma2",
            ),
            (self.gamma and self.gamma_range, "give --gamma or --gamma-range, and not both"),
            (self.sigma2 and self.sigma2_range, "give --sigma2 or --sigma2-range, and not both"),
            (
                not all(1e-9 <= number <= 1e9 for number in numbers if number is not None),
                "--gamma, --sigma2 and their ranges go from 1e-9 to 1e9",
            ),
            (
                any(bounds and bounds[0] >= bounds[1] for bounds in (self.gamma_range, self.sigma2_range)),
                "write a range as LOW,HIGH, with LOW below HIGH",
            ),
            (
                any(
                    count is not None and count < 1
                    for count in (self.population, self.budget, self.pca, self.max_vectors)
                ),
                "--population, --budget, --pca and --max-vectors are at least 1",
            ),
        ]

    def reduced_size(self, rows: int) -> int | None:
        """How many vectors stand in for so many rows, or None if each row can be one."""
        if rows <= min(EXACT_ROWS, self.max_vectors or rows):
            return None
        return min(self.max_vectors or REDUCED_VECTORS, MOST_VECTORS)

    @property
    def shapes_inputs(self) -> bool:
        """A σ² that the user gives refers to plain min/max scaling."""
        return not (self.plain or self.sigma2 or self.sigma2_range)

    @property
    def is_exact_lssvm(self) -> bool:
        return (self.machine, self.solver) == ("lssvm", "exact")

    @property
    def is_fixed(self) -> bool:
        return bool(self.gamma and (self.sigma2 or self.kernel == "linear"))

    def describe(self) -> str:
        machine = {"lssvm": "LS-SVM", "svm": "C-SVM"}[self.machine]
        search = "fixed parameters" if self.is_fixed else f"{self.search} search"
        parts = [f"{self.kernel} {machine}", *([search] if self.solver != "firefly" else [])]
        for option in fields(self):
            value = getattr(self, option.name)
            if option.name in ("multiclass", "solver", "select", "pca") and value != option.default:
                parts.append(f"{option.name} {value}")
        return ", ".join(parts)
