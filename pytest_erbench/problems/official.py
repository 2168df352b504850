"""The official ERBench equations: their download, their collections and their licences."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError
from .equation import Equation
from .validation import safe_name

NAME = "erbench"
REPOSITORY = "EquationDiscovery/Equation_Recovery_Benchmark"
REVISION = "95bf15c27de68c3f170ca6140d2e4a811c60344f"
FILE = "train.csv"


def fetched_file() -> Path | None:
    """The downloaded file, if there is one. This never uses the network."""
    try:
        from huggingface_hub import try_to_load_from_cache
    except ImportError:
        return None
    path = try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION, repo_type="dataset")
    return Path(path) if isinstance(path, str) else None


def required_file() -> Path:
    path = fetched_file()
    if path is None:
        raise UsageError(
            "the official ERBench equations have not been downloaded. Run `erbench fetch` first; "
            "it needs `pip install 'pytest-erbench[hub]'`."
        )
    return path


def by_collection(equations: Iterable[Equation]) -> dict[str, tuple[Equation, ...]]:
    """The equations under their collections' suite names, such as `erbench-syneq`."""
    groups = defaultdict(list)
    for equation in equations:
        groups[f"{NAME}-{safe_name(equation.source).lower() or 'other'}"].append(equation)
    return {name: tuple(group) for name, group in groups.items()}
