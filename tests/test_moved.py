import re
from importlib import import_module
from pathlib import Path

import pytest

import triage
from triage.moved import ARGUMENTS, MODULES, NAMES
from triage.workflows.change import begin


def load(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"triage.{module}"), name)


def test_an_old_name_is_the_new_one():
    assert [old for old, new in NAMES.items() if load(old) is not load(new)] == sorted(ARGUMENTS)


def test_an_old_argument_reaches_the_new_one(kiln):
    finding = kiln.finding()
    with begin(kiln.program.pk) as change:
        load("findings.embargo.embargo_apply")(change, finding=finding, circle=frozenset([kiln.lead.pk]))
    assert list(finding.embargo_members.all()) == [kiln.lead]


def test_an_old_module_offers_the_names_of_the_new_one():
    for old, new in MODULES.items():
        names = [name for name in vars(import_module(f"triage.{new}")) if not name.startswith("_")]
        assert all(
            load(f"{old}.{name}") is load(NAMES.get(f"{old}.{name}", f"{new}.{name}")) for name in names
        )


def test_a_name_that_never_was_is_still_missing():
    for old in [*MODULES, *(name.rpartition(".")[0] for name in NAMES)]:
        with pytest.raises(AttributeError):
            load(f"{old}.never_there")


def test_the_product_imports_no_old_module():
    root = Path(triage.__file__).parent.parent
    files = [file for folder in ("triage", "bounty") for file in (root / folder).rglob("*.py")]
    imported = {
        name for file in files for name in re.findall(r"from triage\.([\w.]+) import", file.read_text())
    }
    assert imported & MODULES.keys() == set()
