"""Runs the `pycon` blocks of the README and the docs, and the docstrings' examples."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pathsum

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


@pytest.mark.parametrize("page", [it for it in PAGES if "```pycon" in it.read_text("utf-8")])
def test_the_examples_print_what_they_show(page, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    # The recipes load what the page's commands wrote.
    for arguments in re.findall(
        r"^\$ pathsum (solve .*\.parquet)$", page.read_text("utf-8"), re.MULTILINE
    ):
        subprocess.run([sys.executable, "-m", "pathsum", *shlex.split(arguments)], check=True)
    blocks = re.findall(r"```pycon\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    examples = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page.name, None, 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (failed, tried > 0) == (0, True)


def test_the_docstrings_example():
    assert doctest.testmod(pathsum) == (0, 2)
