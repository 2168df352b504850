"""`llm` against a real small model behind `transformers serve`. It proves the wiring only."""

import os
import socket
import subprocess
import time

import numpy as np
import pytest

from erbench_adapters.deadline import Deadline
from erbench_adapters.llm.chat import KEY_VARIABLE, Chat
from erbench_adapters.llm.direct import Llm
from erbench_adapters.llm.prompt import read_formulas
from pytest_erbench import parse
from pytest_erbench.adapting import InvalidAnswer

pytestmark = pytest.mark.slow

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
START_SECONDS = 600


@pytest.fixture
def base_url(tmp_path, monkeypatch):
    environment = os.environ.get("ERBENCH_TEST_LLM_ENV")
    if not environment:
        pytest.skip("set ERBENCH_TEST_LLM_ENV to a virtual environment with transformers[serving]")
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [f"{environment}/bin/transformers", "serve", MODEL, "--host=127.0.0.1"]
    command += [f"--port={port}", "--device=cpu", "--dtype=float32"]
    log = tmp_path / "server.log"
    threads = {**os.environ, "OMP_NUM_THREADS": "1"}
    with log.open("w") as output:
        server = subprocess.Popen(command, stdout=output, stderr=output, env=threads)
    try:
        deadline = Deadline(START_SECONDS)
        while not is_listening(port):
            assert server.poll() is None, log.read_text()
            assert deadline.left, log.read_text()
            time.sleep(0.2)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_a_real_model(base_url, tmp_path):
    question = {"role": "user", "content": "Repeat this line exactly: y = 2*x0"}
    body = {"model": MODEL, "messages": [question], "temperature": 0, "max_tokens": 60}
    reply = Chat(base_url, KEY_VARIABLE, 0, 300, []).complete(body, Deadline(None))
    assert reply.cut_off is None
    assert parse("2*x0") in read_formulas(reply.text, 1, None)

    X = np.arange(1.0, 6.0)[:, None]
    cut = Llm(base_url, MODEL, max_tokens=3, cache=tmp_path / "replies").fit(X, 2 * X[:, 0])
    assert cut.details()["reply"]
    with pytest.raises(InvalidAnswer, match="cut off"):
        cut.expression()
    assert not list((tmp_path / "replies").iterdir())
