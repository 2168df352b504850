"""A challenge's server on loopback, and the answers that only its organiser could write."""

import re
import subprocess
import sys
import time
from pathlib import Path

import httpx

from pytest_erbench.challenge.entries import Challenge
from pytest_erbench.cli.main import main


def new_challenge(folder, count):
    """The laws are 1001*a*b, 1002*a*b, ..., so that a leak is easy to see."""
    suite = folder / "laws.toml"
    suite.write_text(
        "".join(
            f'[[equation]]\nid = "law{n}"\nformula = "{1001 + n}*a*b"\n'
            "variables = { a = [1, 5], b = [1, 5] }\n"
            for n in range(count)
        )
    )
    assert main(["challenge", "new", str(folder / "secret"), f"--suite={suite}"]) == 0
    return Challenge(folder / "secret")


def true_answers(challenge, request, numbers=None):
    """For all problems, or for those with these numbers in the secret folder."""
    formulas = {}
    for name, place in challenge.request(request).places.items():
        if numbers is None or place["problem"] in numbers:
            problem = challenge.vault.problems[place["problem"]].with_columns(place["columns"])
            formulas[name] = problem.plain_truth.text([f"x_{n}" for n in range(9)])
    return formulas


class Server:
    def __init__(self, challenge, *options, port=0):
        folder = challenge.vault.folder
        self._log = folder.with_name(f"server-{time.monotonic_ns()}.log")
        command = [Path(sys.executable).with_name("erbench"), "challenge", "serve", folder]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, f"--port={port}", *options], stdout=log, stderr=log
            )
        while not (started := re.search(r"Serving (http://127.0.0.1:(\d+))", self.log)):
            assert self.process.poll() is None, self.log
            time.sleep(0.05)
        self.url, self.port = started.groups()
        limits = httpx.Limits(max_keepalive_connections=0)
        self.http = httpx.Client(base_url=self.url, timeout=300, trust_env=False, limits=limits)

    def __enter__(self):
        return self

    def __exit__(self, *raised):
        self.process.kill()
        self.process.wait()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def page(self):
        return self.http.get("/").raise_for_status().text

    def ask(self, name, **headers):
        return self.http.post("/api/requests", json={"name": name}, headers=headers)

    def new_id(self, name):
        """Without reading the megabytes of problems."""
        return re.search(rb"[0-9a-f]{32}", self.ask(name).raise_for_status().content)[0].decode()

    def send(self, request, answers, route="submissions"):
        return self.http.post(f"/api/{route}", json={"submission_id": request, "answers": answers})
