import gc
import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

from support.project import Project, isolated_imports

# Each of the hundreds of children would start threads that spin, on cores that are all busy.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis would parse all our source for constants to try, in every process. That takes ten
# seconds, and makes the seeded examples change with unrelated edits.
providers._get_local_constants = lambda: providers._local_constants


def pytest_collection_finish():
    gc.freeze()  # or each of the runs made in this process would sweep every library's objects


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("CI", "PYTEST_ADDOPTS", "PYTEST_XDIST_WORKER"):  # these change pytest's output
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("COLUMNS", "120")
    with isolated_imports(tmp_path):
        yield Project(tmp_path)
