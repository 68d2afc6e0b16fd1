"""What pyproject.toml declares, against what the source uses."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
READ_AS_FILES = {"nilearn", "plotly"}  # for the brain template and plotly.js


def plain(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_dependencies_are_what_the_source_imports():
    folders = {"engine", "morphoscope", "pages"}
    sources = [ROOT / "app.py", *(path for folder in folders for path in (ROOT / folder).rglob("*.py"))]
    imported = {name for path in sources for name in imported_packages(path)}
    providers = packages_distributions()
    used = {plain(providers.get(name, [name])[0]) for name in imported - folders - sys.stdlib_module_names}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert used | READ_AS_FILES == set(map(plain, project["dependencies"]))
