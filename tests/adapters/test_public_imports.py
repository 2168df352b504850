"""The shipped adapters use only what a third party may use."""

import ast

import pytest_erbench
from pytest_erbench import adapting
from support.reference import PROJECT

PUBLIC = {
    f"{module.__name__}.{name}" for module in (pytest_erbench, adapting) for name in module.__all__
}


def internal_imports(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
    return [name for name in names if name.startswith("pytest_erbench") and name not in PUBLIC]


def test_the_adapters_import_only_public_names():
    files = list(PROJECT.glob("adapters/*.py"))
    found = {file.name: internal_imports(file.read_text()) for file in files}
    assert files
    assert not {name: imports for name, imports in found.items() if imports}


def test_an_internal_import_is_noticed():
    source = "from pytest_erbench import parse, running\nimport pytest_erbench.errors"
    assert internal_imports(source) == ["pytest_erbench.running", "pytest_erbench.errors"]
