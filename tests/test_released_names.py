"""What a release's docs and "Copy as Python" showed keeps working where it is."""

import ast
import re
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def released(kind):
    return "".join(path.read_text("utf-8") for path in sorted(ROOT.glob(f"tests/samples/{kind}-v*.txt")))


def programs(kind):
    """Each follows a line of #### and its name."""
    _, *parts = re.split(r"^#### (.*)\n", released(kind), flags=re.MULTILINE)
    return [pytest.param(code, id=name) for name, code in zip(parts[::2], parts[1::2], strict=True)]


def work_of(code):
    """Its statements, without the imports and without those that only print."""
    statements = map(ast.unparse, ast.parse(code).body)
    return {statement for statement in statements if not statement.startswith(("from ", "import ", "print("))}


def no_longer_in_the_docs(examples):
    """test_docs runs the others."""
    pages = (page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
    present = [
        work_of(code) for page in pages for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    ]
    return [example for example in examples if not any(map(work_of(*example.values).issubset, present))]


def test_every_name_is_where_it_was_shown():
    missing = []
    for module, *names in map(str.split, released("names").splitlines()):
        found = import_module(module)
        for name in names:
            if not (hasattr(found, name) or (hasattr(found, "__path__") and find_spec(f"{module}.{name}"))):
                missing.append(f"{module}.{name}")
    assert missing == []


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize("code", programs("scripts"))
def test_a_copied_script_leaves_its_result(code):
    exec(code, variables := {})
    assert variables["result"] is not None


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize("code", no_longer_in_the_docs(programs("examples")))
def test_an_example_prints_what_it_found(code, capsys):
    exec(code, {})
    assert bool(capsys.readouterr().out) == ("print(" in code)
