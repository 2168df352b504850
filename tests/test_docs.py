"""The docs' code and commands run, their links lead somewhere, and their options exist.

A `python` block is run, and so is each `pytest` or `erbench` line of a `sh` block, which must exit
with 0 or with the N of a closing `# exit N`. A block that starts with `# NAME.EXT` is saved under
that name. Commands in `console` blocks are too heavy, so only their options are checked.
"""

import contextlib
import io
import re
import runpy
import shlex

import pytest

from pytest_erbench.cli.main import COMMANDS, main
from pytest_erbench.options import OPTIONS
from pytest_erbench.results.record import SearchRecord
from support.reference import PROJECT

PAGES = sorted(
    [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md"), *PROJECT.glob("examples/*/*.md")]
)
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(PROJECT)))


def commands(code):
    for line in code.replace("\\\n", " ").splitlines():
        if re.match(r"(\$ )?(pytest|erbench) ", line):
            status = re.search(r"# exit (\d)$", line)
            yield (
                shlex.split(line.removeprefix("$ "), comments=True),
                int(status[1]) if status else 0,
            )


def erbench(arguments):
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        try:
            status = main(arguments)
        except SystemExit as stop:
            status = stop.code
    return status, output.getvalue()


def run_command(project, program, *arguments):
    if program == "erbench":
        return erbench(arguments)
    run = project.pytest(*arguments, benchmark=True)
    return run.status, run.output


@each_page
def test_code_and_commands_run(page, project, monkeypatch):
    monkeypatch.chdir(project.path)
    for language, code in BLOCK.findall(page.read_text()):
        if named := re.match(r"# ([\w./-]+\.\w+)\n", code):
            project.write(named[1], code)
        elif language == "python":
            runpy.run_path(str(project.write("snippet.py", code)), run_name="__main__")
        elif language == "sh":
            for words, expected in commands(code):
                status, output = run_command(project, *words)
                assert status == expected, f"{shlex.join(words)}\n{output}"


@each_page
def test_options_exist(page):
    text = page.read_text()
    mentioned = set(re.findall(r"--(?:erbench|regressor)(?:-[a-z]+)*", text))
    assert mentioned <= {"--erbench", *(option.flag for option in OPTIONS.values())}
    for (program, *words), _ in commands(text):
        if program == "erbench":
            _, usage = erbench([*words[: 1 + (words[0] == "challenge")], "--help"])
            flags = {word.partition("=")[0] for word in words if re.match(r"--\w", word)}
            assert flags <= set(re.findall(r"--[\w-]+", usage))


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text()))
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_reference_pages_are_complete():
    options, formats, readme = (
        (PROJECT / name).read_text()
        for name in ("docs/options.md", "docs/file-formats.md", "README.md")
    )
    assert [o.flag for o in OPTIONS.values() if f"`{o.flag}" not in options] == []
    assert [command for command in COMMANDS if f"`{command}`" not in options] == []
    assert [field for field in SearchRecord.__struct_fields__ if f"`{field}`" not in formats] == []
    assert [p.name for p in PROJECT.glob("docs/*.md") if f"docs/{p.name}" not in readme] == []
