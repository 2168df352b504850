"""The official ERBench equations: their download, their collections and their licences."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

from ..errors import UsageError
from ..grouping import grouped
from ..problems.equation import Equation, Suite
from .formats.csv_reader import read_csv
from .formats.suite_file import safe_name
from .formats.text_file import read_text

NAME = "erbench"
DESCRIPTION = "The official ERBench equations"
REPOSITORY = "EquationDiscovery/Equation_Recovery_Benchmark"
REVISION = "95bf15c27de68c3f170ca6140d2e4a811c60344f"
FILE = "train.csv"
SHA256 = "03c0ceb53ed0348650c0a94ed5cd1e452325d2b7c7d3be68f9a458316eda33b1"
"""As others report it for this revision. We have not confirmed it, so a mismatch only warns."""
PAGE = f"https://huggingface.co/datasets/{REPOSITORY}"
CREDIT = "ERBench, by Kahlmeyer, Voigt, Habeck and Giesen (arXiv:2606.09276)"

STROGATZ_NOTE = "The Strogatz rows are reported to be GPL-3.0. Check before you pass them on."

_INSTALL = "pip install 'pytest-erbench[hub]'"
_LICENCES = {
    "erbench-syneq": "MIT",
    "erbench-phybench": "MIT",
    "erbench-densities": "BSD-3-Clause",
    "erbench-oeis": "CC BY-SA 4.0 (from the OEIS)",
    "erbench-eponymous": "CC BY-SA 4.0 (from Wikipedia)",
    "erbench-strogatz": "reported to be GPL-3.0",
}


def licence(suite: str) -> str:
    return _LICENCES.get(suite, "see the data set's page")


def fetch(again: bool = False) -> Path:
    """Download the pinned revision into the Hugging Face cache, unless it is there already."""
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise UsageError(f"`erbench fetch` needs huggingface_hub. Run: {_INSTALL}") from None
    try:
        path = hf_hub_download(
            REPOSITORY, FILE, repo_type="dataset", revision=REVISION, force_download=again
        )
    except Exception as error:  # which HTTP library raises depends on the hub's version
        raise UsageError(
            f"could not download {FILE} of {REPOSITORY}: {_explain(error)} "
            f"If you have the file from {PAGE}, pass it as --erbench-suite={FILE}."
        ) from None
    return Path(path)


def checksum_warning(path: Path) -> str | None:
    found = hashlib.sha256(path.read_bytes()).hexdigest()
    if found == SHA256:
        return None
    return (
        f"the file's SHA-256 is {found}, but others report {SHA256} for this revision. "
        "It may be damaged or changed; `erbench fetch --force` downloads it again."
    )


def _explain(error: BaseException) -> str:
    from huggingface_hub.errors import HfHubHTTPError, OfflineModeIsEnabled

    for cause in filter(None, (error, error.__cause__)):
        if isinstance(cause, OfflineModeIsEnabled):
            return "offline mode is on. Unset HF_HUB_OFFLINE for this one command."
        if isinstance(cause, HfHubHTTPError) and cause.response is not None:
            status = cause.response.status_code
            advice = "The data set may have moved." if status in (401, 404) else "Try again later."
            return f"the server answered {status}. {advice}"
        if isinstance(cause, OSError) and cause.filename:
            return f"{cause.filename}: {cause.strerror}. Set HF_HOME to a writable folder."
    reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
    return f"the transfer failed ({reason}). Check the connection, and run `erbench fetch` again."


def fetched_file() -> Path | None:
    """The downloaded file, if there is one."""
    try:
        from huggingface_hub import hf_hub_download

        path = hf_hub_download(
            REPOSITORY, FILE, repo_type="dataset", revision=REVISION, local_files_only=True
        )
    except (ImportError, OSError):
        return None
    return Path(path)


def required_file() -> Path:
    path = fetched_file()
    if path is None:
        raise UsageError(
            "the official ERBench equations have not been downloaded. Run `erbench fetch` first; "
            f"it needs `{_INSTALL}`."
        )
    return path


def read(path: Path) -> Suite:
    """The downloaded rows. Users cannot mend them, so a bad one is left out with a warning."""
    try:
        return read_csv(path, read_text(path), skip_bad_rows=True)
    except UsageError as error:
        raise UsageError(
            f"{error}\nTo download the file again, run `erbench fetch --force`."
        ) from None


def by_collection(equations: Iterable[Equation]) -> dict[str, tuple[Equation, ...]]:
    """The equations under their collections' suite names, such as `erbench-syneq`."""
    # The prefix keeps a collection such as Feynman apart from our own suite of that name.
    groups = grouped(equations, lambda e: f"{NAME}-{safe_name(e.source).lower() or 'other'}")
    return {name: tuple(group) for name, group in groups.items()}
