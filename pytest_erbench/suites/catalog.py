"""Load and list the suites that a user can name with `--erbench-suite`."""

from __future__ import annotations

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module, metadata
from pathlib import Path
from typing import NamedTuple

from ..errors import UsageError, did_you_mean, unknown_name
from ..problems.domain import Variable
from ..problems.equation import Equation, Suite, stable_hash
from . import official
from .formats.csv_reader import read_csv
from .formats.suite_file import safe_name
from .formats.text_file import read_text
from .formats.toml_reader import EQUATION_HEADER, read_toml
from .selection import drawn
from .systems import with_box

DEFAULT_SUITE = "smoke"
FRESH = "fresh"
_SUFFIXES = (".toml", ".csv", ".tsv")


# What `erbench generate` writes for a real-valued law. Matching it is ten times as fast as TOML.
_GENERATED = re.compile(
    r'\[\[equation\]\]\nid = "(.*)"\nformula = "(.*)"\n'
    r"variables = \{ ([^{}\n]*)\] \}\ncomplexity = (\d+)\n(?=\n|\Z)"
)


def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group="erbench.suites")}


def suite_names() -> list[str]:
    """The names of the installed suites, ours and third parties'."""
    return sorted(_entry_points())


def suite_files(name: str) -> list[Path]:
    """The files of an installed suite."""
    entry = _entry_points()[name]
    try:
        target = entry.load()
        return [Path(p) for p in ([target] if isinstance(target, str | os.PathLike) else target)]
    except Exception as error:  # a third party's import can raise anything
        raise UsageError(
            f"cannot load the suite {name!r} from {entry.value}: {type(error).__name__}: {error}. "
            "An `erbench.suites` entry point must give a path or a sequence of paths."
        ) from None


def _read_file(path: Path, skip_bad_rows: bool = False) -> Suite:
    if _is_shipped(path):
        return _read_shipped(path)
    text, suffix = read_text(path), path.suffix.lower()
    is_toml = suffix == ".toml" if suffix in _SUFFIXES else EQUATION_HEADER.search(text)
    return (read_toml if is_toml else read_csv)(path, text, skip_bad_rows)


def synthetic_formulas() -> list[str]:
    """The published random laws, which a draw of new ones avoids. Nothing is parsed."""
    return [e.formula for path in suite_files("synthetic") for e in _read_file(path).equations]


def load_suites(
    specs: Sequence[str], seed: int = 0, skip_bad_rows: bool = False, directory: Path | None = None
) -> list[Suite]:
    """The suites that `specs` name, in order, with each equation once.

    `seed` draws `fresh:N`. Relative paths start from `directory`, or from the working directory.
    """
    return drawn(open_suites(specs, seed, skip_bad_rows, directory))


def open_suites(
    specs: Sequence[str], seed: int = 0, skip_bad_rows: bool = False, directory: Path | None = None
) -> list[Suite]:
    """As `load_suites`, but fresh laws and our systems are left for `drawn` to finish."""
    directory = directory or Path()
    installed = suite_names()
    read_official = cache(lambda: official.read(official.required_file()))
    files: dict[str, Suite] = {}

    def read(path: Path) -> Suite:
        """Each file once, so that an equation reached twice is the same object."""
        if (real := os.path.realpath(path)) not in files:
            files[real] = _read_file(path, skip_bad_rows)
        return files[real]

    suites = []
    paths = {}
    for spec in _split(specs, directory):
        if spec in installed:
            suites.append(_join(spec, list(map(read, suite_files(spec)))))
        elif _is_file(path := directory / os.path.expanduser(spec)):
            paths[spec] = path
            suites.append(replace(read(path), spec=spec))
        elif spec.partition(":")[0] == FRESH:
            suites.append(_fresh(spec, seed))
        elif spec.partition("-")[0] == official.NAME and not path.suffix:
            suites.append(_official(spec, read_official()))
        else:
            raise _not_found(spec, path, installed)
    suites = [replace(s, whole=tuple(e for e in s.equations if e.formula)) for s in suites]
    return _name_files(_without_repeats(suites, paths), paths)


def _is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this accepts a pipe and does not raise for a very long name."""
    return os.path.exists(path) and not os.path.isdir(path)


def _split(specs: Sequence[str], directory: Path) -> list[str]:
    parts = []
    for spec in specs:
        parts += [spec] if _is_file(directory / spec) else [p.strip() for p in spec.split(",")]
    if not any(parts):
        raise UsageError(f"no suite was named. Give a name such as {DEFAULT_SUITE}, or a file.")
    return [part for part in dict.fromkeys(parts) if part]


def _join(name: str, files: list[Suite]) -> Suite:
    equations = tuple(equation for file in files for equation in file.equations)
    if not equations:
        raise UsageError(f"the entry point of the suite {name!r} gives no files.")
    id_, count = Counter(equation.id for equation in equations).most_common(1)[0]
    if count > 1:
        raise UsageError(f"the id {id_!r} is in {count} files of the suite {name!r}. Rename one.")
    description = files[0].description if len(files) == 1 else ", ".join(f.name for f in files)
    warnings = tuple(warning for file in files for warning in file.warnings)
    draw = next((file.draw for file in files if file.draw), None)
    return Suite(safe_name(name), name, equations, description, warnings, draw=draw)


def _fresh(spec: str, seed: int) -> Suite:
    from .generate.generation import FreshLaws

    parts = re.fullmatch(rf"{FRESH}: *(\d{{1,100}}) *(?:: *([\w.+-]+))?", spec)
    if parts is None:
        raise UsageError(
            f"cannot read the suite {spec!r}. Give a number of equations, as in {FRESH}:100, and "
            f"perhaps a name of letters and digits, as in {FRESH}:100:tune."
        )
    count, name = int(parts[1]), parts[2] or ""
    laws = FreshLaws(count, seed, name, unlike=() if name else synthetic_formulas())
    about = f"Random laws from the seed {seed}"
    return Suite(f"{FRESH}-{name}" if name else FRESH, spec, laws.outlines(), about, draw=laws.draw)


def _official(spec: str, file: Suite) -> Suite:
    collections = official.by_collection(file.equations)
    if spec != official.NAME and spec not in collections:
        raise unknown_name("suite", spec, [official.NAME, *collections])
    equations = collections.get(spec, file.equations)
    return Suite(spec, spec, equations, official.DESCRIPTION, file.warnings)


def _not_found(spec: str, path: Path, installed: list[str]) -> UsageError:
    inside = [os.path.join(spec, name) for name in _suite_files_in(path)]
    if inside or (os.path.isdir(path) and not did_you_mean(spec, installed)):
        fix = f"Name a file in it: {', '.join(inside[:10])}" if inside else "Name a suite file"
        return UsageError(f"the suite {spec!r} is a directory. {fix}.")
    nearby = _suite_files_in(path.parent)
    if path.suffix or os.sep in spec or any(Path(name).stem == spec for name in nearby):
        hint = did_you_mean(path.name, nearby) or did_you_mean(path.stem, installed)
        return UsageError(f"there is no suite file {spec!r} (looked for {path.absolute()}).{hint}")
    known = [*installed, official.NAME, f"{FRESH}:N"]
    return unknown_name("suite", spec, known, "give the path of a TOML or CSV file")


def _suite_files_in(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if name.lower().endswith(_SUFFIXES))
    except (OSError, ValueError):
        return []


def _without_repeats(suites: list[Suite], paths: dict[str, Path]) -> list[Suite]:
    """Keep a shared equation in the largest suite, so the order of the specs does not matter."""
    seen: set[object] = set()
    kept = {}
    for suite in sorted(suites, key=lambda s: (-len(s.equations), s.spec in paths, s.spec)):
        keys = [(suite.name, e.id) if suite.draw else id(e) for e in suite.equations]
        new = tuple(e for key, e in zip(keys, suite.equations, strict=True) if key not in seen)
        warnings = tuple(warning for warning in suite.warnings if (warning,) not in seen)
        seen.update(keys, ((warning,) for warning in warnings))
        kept[suite.spec] = replace(suite, equations=new, warnings=warnings)
    return [kept[suite.spec] for suite in suites if kept[suite.spec].equations]


def _name_files(suites: list[Suite], paths: dict[str, Path]) -> list[Suite]:
    """Name each file's suite after its stem, adding more of the path if two would clash."""
    choices = {
        suite.spec: _names_for(paths[suite.spec]) if suite.spec in paths else [suite.name]
        for suite in suites
    }
    uses = Counter(name for names in choices.values() for name in set(names))
    return [
        replace(suite, name=next((n for n in choices[suite.spec] if uses[n] == 1), suite.name))
        for suite in suites
    ]


def _names_for(path: Path) -> list[str]:
    path = Path(os.path.abspath(path))
    stem = safe_name(path.stem) or "suite"
    names = [stem, safe_name(path.name), safe_name(f"{path.parent.name}-{stem}")]
    return [*filter(None, names), f"{stem}-{stable_hash(str(path))[:6]}"]


def _is_shipped(path: Path) -> bool:
    return path.parent == Path(import_module("erbench_suites").__path__[0])


def _read_shipped(path: Path) -> Suite:
    """The tests check our own suites, so a run parses only the formulas that it needs."""
    text = path.read_bytes().decode().replace("\r\n", "\n")
    if path.stem != "synthetic":
        suite = read_toml(path, text, check=False)
        return replace(suite, draw=with_box) if any(e.system for e in suite.equations) else suite
    equations = tuple(
        Equation(id_, formula, tuple(map(_variable, ranges.split("], "))), stated_complexity=int(n))
        for id_, formula, ranges, n in _GENERATED.findall(text)
    )
    head = tomllib.loads(text.partition("[[equation]]")[0])
    return Suite(path.stem, str(path), equations, head["description"])


@cache
def _variable(text: str) -> Variable:
    """From `x0 = [-6, 6`."""
    name, low, high = re.split(r" = \[|, ", text)
    return Variable(name, float(low), float(high))


class Listing(NamedTuple):
    name: str
    equations: int | None
    description: str


def available_suites() -> Iterator[Listing]:
    for name in [*suite_names(), official.NAME]:
        try:
            yield from _official_listings() if name == official.NAME else [_listing(name)]
        except UsageError as error:  # one broken package must not hide the other suites
            yield Listing(name, None, f"Unusable: {error}")
    yield Listing(f"{FRESH}:N[:NAME]", None, "N random laws; no two NAMEs share one")


def _listing(name: str) -> Listing:
    (suite,) = open_suites([name], skip_bad_rows=True)
    return Listing(name, len(suite.equations), suite.description)


def _official_listings() -> Iterator[Listing]:
    if (path := official.fetched_file()) is None:
        yield Listing(official.NAME, None, f"{official.DESCRIPTION}; run `erbench fetch` first")
        return
    equations = official.read(path).equations
    yield Listing(official.NAME, len(equations), official.DESCRIPTION)
    for name, own in sorted(official.by_collection(equations).items()):
        yield Listing(name, len(own), f"Licence: {official.licence(name)}")
