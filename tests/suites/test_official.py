"""`erbench fetch`, with the real huggingface_hub against a server on loopback."""

import hashlib
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from pytest_erbench.suites import official
from pytest_erbench.suites.catalog import load_suites
from support.catalog import CSV, command, refusal

pytest.importorskip("huggingface_hub")

ROWS = CSV + 'SynEq,s_0,,float,x_0,,,"[[0, 1]]"\nSynEq,s_1,,float,what(x_0),,,"[[0, 1]]"\n'
ADDRESS = f"/datasets/{official.REPOSITORY}/resolve/{official.REVISION}/train.csv"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.path)
        found = self.path == ADDRESS and self.server.content is not None
        self.send_response(200 if found else 404)
        self.send_header("X-Repo-Commit", official.REVISION)
        if found:
            self.send_header("ETag", f'"{hashlib.sha256(self.server.content).hexdigest()}"')
        else:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(self.server.content) if found else 0))
        self.end_headers()
        return found

    def do_GET(self):
        if self.do_HEAD():
            self.wfile.write(self.server.content[: self.server.cut_after])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """The server, with the library pointed at it and at an empty cache.

    The library reads HF_ENDPOINT and its other variables on import, into these constants.
    """
    from huggingface_hub import constants, file_download

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.content, server.cut_after, server.requests = ROWS.encode(), None, []
    endpoint = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, endpoint)
    settings = {
        "ENDPOINT": endpoint,
        "HUGGINGFACE_CO_URL_TEMPLATE": template,
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_TELEMETRY": True,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(file_download, "time", SimpleNamespace(sleep=lambda between_retries: None))
    assert file_download.hf_hub_url("a/b", "c").startswith(endpoint)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def ids(*specs):
    return {suite.name: [e.id for e in suite.equations] for suite in load_suites(specs)}


def go_offline(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


def test_fetch_makes_the_set_and_its_collections_selectable(hub, capsys):
    assert "erbench fetch" in refusal(load_suites, ["erbench-syneq"])
    assert hub.requests == []

    status, output, errors = command(capsys, "fetch")
    assert status == 0
    assert ["erbench-syneq", "1", "MIT"] in [line.split() for line in output.splitlines()]
    assert "line 6, equation 's_1'" in errors
    assert ids("erbench-syneq,erbench-ours") == {
        "erbench-syneq": ["s_0"],
        "erbench-ours": ["ours_0"],
    }
    assert ids("erbench-syneq", "erbench") == {"erbench": ["ours_0", "counting_0", "s_0"]}
    assert len(load_suites(["erbench"])[0].warnings) == 1
    assert "Did you mean 'erbench-syneq'" in refusal(load_suites, ["erbench-sineq"])
    assert "erbench-counting" in command(capsys, "list")[1]


def test_after_one_fetch_nothing_needs_the_network(hub, capsys, monkeypatch):
    command(capsys, "fetch")
    hub.requests.clear()
    assert command(capsys, "fetch")[0] == 0
    go_offline(monkeypatch)
    assert command(capsys, "fetch")[0] == 0
    assert len(ids("erbench")["erbench"]) == 3
    assert hub.requests == []


def test_a_cut_transfer_leaves_no_suite_and_the_next_fetch_works(hub, capsys):
    hub.cut_after = ROWS.index("Counting")
    status, _, errors = command(capsys, "fetch")
    assert (status, "the transfer failed" in errors) == (4, True)
    assert "erbench fetch" in refusal(load_suites, ["erbench"])
    hub.cut_after = None
    assert command(capsys, "fetch")[0] == 0
    assert len(ids("erbench")["erbench"]) == 3


def test_a_404_is_reported_and_is_not_remembered(hub, capsys):
    hub.content = None
    status, _, errors = command(capsys, "fetch")
    assert (status, "answered 404" in errors) == (4, True)
    assert "erbench fetch" in refusal(load_suites, ["erbench"])
    hub.content = ROWS.encode()
    assert command(capsys, "fetch")[0] == 0
    assert len(ids("erbench")["erbench"]) == 3


def test_a_first_fetch_offline_says_why_it_fails(hub, capsys, monkeypatch):
    go_offline(monkeypatch)
    status, _, errors = command(capsys, "fetch")
    assert (status, "HF_HUB_OFFLINE" in errors, hub.requests) == (4, True, [])


def test_a_damaged_copy_is_refused_and_can_be_replaced(hub, capsys):
    command(capsys, "fetch")
    official.fetched_file().write_bytes(bytes(100))
    assert "erbench fetch --force" in refusal(load_suites, ["erbench"])
    assert command(capsys, "fetch", "--force")[0] == 0
    assert len(ids("erbench")["erbench"]) == 3


def test_the_missing_extra_is_named(hub, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    status, _, errors = command(capsys, "fetch")
    assert (status, "pytest-erbench[hub]" in errors) == (4, True)
    assert "pytest-erbench[hub]" in refusal(load_suites, ["erbench"])


def test_another_checksum_warns_and_the_strogatz_licence_is_named(hub, capsys, monkeypatch):
    digest = hashlib.sha256(hub.content).hexdigest()
    status, output, errors = command(capsys, "fetch")
    assert (status, digest in errors, official.SHA256 in errors) == (0, True, True)
    assert "Strogatz rows are reported to be GPL-3.0" in output
    monkeypatch.setattr(official, "SHA256", digest)
    _, output, errors = command(capsys, "fetch")
    assert ("SHA-256" in output, "SHA-256" in errors) == (True, False)
