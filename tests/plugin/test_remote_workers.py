"""xdist's ssh workers, against a real sshd on loopback."""

import getpass
import os
import shutil
import socket
import subprocess
import sys
import time

import pytest

from support.project import BASE, METHODS

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not SSHD, reason="needs openssh-server")]


@pytest.fixture
def ssh_arguments(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sshd")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nPasswordAuthentication no\n"
    )
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"Host worker\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
        f"IdentityFile {folder}/user\nUserKnownHostsFile {folder}/known\nBatchMode yes\n"
    )
    with subprocess.Popen([SSHD, "-D", "-e", "-f", folder / "sshd_config"]) as server:
        try:
            arguments = f"-F {folder}/config worker"
            deadline = time.monotonic() + 30
            while subprocess.run(["ssh", *arguments.split(), "true"], check=False).returncode:
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            yield arguments
        finally:
            server.terminate()


def test_workers_that_share_no_files_give_the_same_verdicts(
    project, ssh_arguments, tmp_path_factory
):
    project.write("pytest.ini", "[pytest]\nerbench_seed = 5")
    options = (*BASE, "--erbench-axis=quick", "--regressor=methods:search")
    project.pytest(*options, "--erbench-json=serial.json")

    # The worker has only the method, and the controller everything else.
    remote = tmp_path_factory.mktemp("remote")
    (remote / "methods.py").write_text(METHODS)
    (project.path / "methods.py").unlink()
    worker = f"--tx=2*ssh={ssh_arguments}//python={sys.executable}//chdir={remote}"
    gate = ("--erbench-baseline=serial.json", "--erbench-gate=strict")
    run = project.run(*options, "-d", worker, *gate, "--erbench-json=results.json")
    assert run.status == 0, run.output
    assert len(project.cases()) == 18
    assert project.verdicts() == project.verdicts("serial.json")
    assert not list(remote.glob("*.json*"))
    assert project.results()["environment"]["speed"] is None

    # A local copy of the code shows that it has changed.
    project.write("methods.py", METHODS)
    again = (*options, "-k", "sum", "-d", worker, "--erbench-json=again.json", "--erbench-resume")
    project.run(*again)
    project.write("methods.py", METHODS + "CHANGED = True")
    assert "has changed" in project.run(*again).output
    (project.path / "methods.py").unlink()

    (remote / "methods.py").unlink()
    missing = project.run(*options, "-d", worker)
    assert missing.status == 4
    assert missing.output.count("cannot load regressor") == 1
