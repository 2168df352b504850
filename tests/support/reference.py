"""The reference data, which lie beside the checkout and are not part of it."""

from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
REFERENCE_DATA = PROJECT.parent / "shared" / "data"


def reference_file(name):
    path = REFERENCE_DATA / name
    if not path.exists():
        pytest.skip(f"the reference data are absent: no ../shared/data/{name}")
    return path
