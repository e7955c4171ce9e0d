"""`scan`, held against the command that the package brings."""

import json
import subprocess
import sysconfig
from pathlib import Path

import pytest

import pathsum

DATA = Path(__file__).parents[2] / "data"
COMMAND = Path(sysconfig.get_path("scripts"), "pathsum")


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"path": True, "keep": ["site"]}, "--path --keep site"),
        (
            {"path": "moves", "moves": "diagonal", "band": 2},
            "--path=moves --moves diagonal --band 2",
        ),
        (
            {"glob": "*.csv", "blocked": [1, "X", "missing"]},
            "--glob *.csv --blocked 1 --blocked X --blocked missing",
        ),
    ],
)
def test_records_are_those_of_the_command(keywords, flags):
    run = subprocess.run([COMMAND, "solve", DATA, "--all", *flags.split()], capture_output=True)
    wanted = [list(json.loads(line).items()) for line in run.stdout.splitlines()]
    assert wanted
    assert [list(record.items()) for record in pathsum.scan(DATA, all=True, **keywords)] == wanted


def test_a_bad_grid_is_a_record_whose_advice_names_keywords(tmp_path):
    (tmp_path / "a.ndjson").write_text('{"id": 7, "grid": [[null]]}\n{"id": "7", "grid": [[2]]}')
    (tmp_path / "b.csv").write_text("0,1,2\n30,40,50\n")
    bad, good, doubtful = pathsum.scan([tmp_path / "a.ndjson", str(tmp_path / "b.csv")])
    assert (bad["id"], bad["status"], bad["line"], good["id"]) == (7, "error", 1, "7")
    assert "blocked='missing'" in bad["message"]
    assert "header=True for a header, numbered_header=True if" in doubtful["message"]
    assert next(pathsum.scan(tmp_path / "b.csv", numbered_header=True))["cost"] == 120
    (tmp_path / "empty.csv").touch()
    assert next(pathsum.scan(tmp_path / "empty.csv", strict=True))["status"] == "error"


def test_what_belongs_to_no_record_is_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="no record has 'typo'"):
        list(pathsum.scan(DATA / "maze.csv", keep="typo"))
    with pytest.warns(UserWarning, match="no grid was found"):
        list(pathsum.scan(tmp_path))


def test_a_bad_call_raises():
    with pytest.raises(FileNotFoundError):
        pathsum.scan("nowhere")
    with pytest.raises(TypeError, match="heder"):
        pathsum.scan(DATA, heder=True)
    with pytest.raises(ValueError, match="skip_rows is not valid"):
        pathsum.scan(DATA, skip_rows=-1)
    with pytest.raises(ValueError, match="encoding cannot be"):
        pathsum.scan(DATA, encoding="runes")


def test_the_command_keeps_its_exit_codes_and_its_cache(tmp_path):
    def run(*arguments):
        return subprocess.run([COMMAND, *arguments], cwd=tmp_path, capture_output=True, text=True)

    assert run("--version").stdout == f"pathsum {pathsum.__version__}\n"
    assert run("solve", "nowhere").returncode == 2
    solve = ("solve", DATA / "maze.csv", "--cache", "cache")
    assert ["from the cache" in run(*solve).stderr for _ in range(2)] == [False, True]
