import pytest

from pytest_erbench.cli.main import main


@pytest.fixture
def challenge(project, monkeypatch, capsys):
    """Runs `erbench challenge ...` in the project. Returns the output, or else the error."""
    monkeypatch.chdir(project.path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("ERBENCH_CHALLENGE_TOKEN", raising=False)
    monkeypatch.setattr("pytest_erbench.cli.challenge.new_key", lambda: "5eed" * 16)

    def step(*arguments, status=0):
        assert main(["challenge", *arguments]) == status, capsys.readouterr()
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return step
