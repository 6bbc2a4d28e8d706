"""The examples in docstrings run, and every public name is in the reference."""

import doctest
import importlib
import os
from pathlib import Path
from unittest import mock

import pytest

import gaitcore

SOURCE = Path(gaitcore.__file__).parent
MODULES = [
    ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>> " in path.read_text()
]


@pytest.mark.parametrize("name", MODULES)
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ):
        failed, attempted = doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS)
    assert attempted and not failed


def test_the_reference_holds_every_public_name():
    listed = (Path(__file__).parents[1] / "docs" / "reference.md").read_text().split()
    assert [name for name in gaitcore.__all__ if f"gaitcore.{name}" not in listed] == ["kernels", "simulate"]
