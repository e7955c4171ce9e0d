"""Runs the Spark job as a user would, on a cluster confined to 127.0.0.1.

Set PATHSUM to a built binary. Spark is slow to start, so most tests share one finished job.
"""

import gzip
import hashlib
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pathsum import _native

SCRIPT = Path(__file__).with_name("spark.py")
MASTER = "local-cluster[2,1,1024]"
SHARDS = 8
INPUTS = ["data", "./extra.csv"]
FLAGS = ["--path=moves", "--blocked", "-9999", "--glob", "!skipped.*"]
SPARK_DEFAULTS = """\
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.ui.enabled false
spark.ui.showConsoleProgress false
spark.task.maxFailures 2
"""

# Logs each task's arguments. `die-once` kills one task after it has written its results,
# `broken` fails them all, and `meanwhile` is a script that runs before each.
WRAPPER = """\
#!/bin/sh
case " $* " in *" --list-files "*) exec {binary} "$@" ;; esac
echo "$*" >> {root}/calls
if [ -e {root}/broken ]; then echo "the disk is full" >&2; exit 2; fi
if [ -e {root}/meanwhile ]; then sh {root}/meanwhile; fi
if rmdir {root}/die-once 2>/dev/null; then {binary} "$@"; kill -KILL $$; fi
exec {binary} "$@"
"""


@dataclass
class Site:
    """A directory that stands for shared storage."""

    root: Path
    binary: str

    def run(self, *command):
        environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_CONF_DIR": str(self.root / "conf"),
            "SPARK_LOCAL_DIRS": str(self.root / "spark"),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
        }
        return subprocess.run(
            command,
            cwd=self.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=300,
            check=False,
        )

    def job(self, output, inputs=INPUTS, flags=FLAGS, shards=SHARDS, binary="wrapper"):
        options = ["--binary", binary, "--shards", str(shards), "--output", output]
        return self.run(sys.executable, SCRIPT, "--master", MASTER, *options, *inputs, "--", *flags)

    def solve(self, *arguments):
        return self.run(self.binary, "solve", *arguments)

    def take_calls(self):
        log = self.root / "calls"
        calls = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return calls


def parts(output):
    return sorted(output.glob("part-*"))


def joined(output):
    return b"".join(part.read_bytes() for part in parts(output))


def identities(output):
    return {part.name: (part.stat().st_ino, part.stat().st_mtime_ns) for part in parts(output)}


def totals(done):
    return done.stderr.decode().splitlines()[-1]


def assert_refused(done, message):
    assert done.returncode == 2, done.stderr.decode()
    assert message in done.stderr.decode()


def write_data(root):
    rng = random.Random(1)

    def records(count):
        grids = ([rng.choices(range(100), k=6) for _ in range(5)] for _ in range(count))
        return "".join(f"{json.dumps(grid)}\n" for grid in grids).encode()

    files = {
        b"a.ndjson": records(40),
        b"b/bad.ndjson": b"[[1,2],[3]]\n[[1,-9999],[-9999,1]]\n" + records(40),
        b"b/new\nline and space.ndjson": records(20),
        b"b/not-utf8-\xff.ndjson": records(20),
        # Large enough to have a shard to itself and to leave its neighbours empty.
        b"c-no-grid.csv": b"\n" * 22_500,
        b"d.ndjson.gz": gzip.compress(records(100)),
        b"e.ndjson": records(40),
        b"skipped.ndjson": records(1),
        b".hidden.ndjson": records(1),
        b"notes.md": b"not a grid\n",
    }
    for name, content in files.items():
        path = root / "data" / os.fsdecode(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    (root / "extra.csv").write_text("1,3,1\n1,5,1\n4,2,1\n")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if "PATHSUM" not in os.environ:
        pytest.fail("set PATHSUM to a built pathsum binary")
    site = Site(tmp_path_factory.mktemp("site"), os.path.abspath(os.environ["PATHSUM"]))
    write_data(site.root)
    (site.root / "conf").mkdir()
    (site.root / "conf/spark-defaults.conf").write_text(SPARK_DEFAULTS)
    wrapper = site.root / "wrapper"
    wrapper.write_text(
        WRAPPER.format(binary=shlex.quote(site.binary), root=shlex.quote(str(site.root)))
    )
    wrapper.chmod(0o755)
    return site


@dataclass
class FirstRun:
    done: subprocess.CompletedProcess
    output: Path
    calls: list[str]


@pytest.fixture(scope="module")
def first(site):
    (site.root / "die-once").mkdir()
    site.take_calls()
    done = site.job("first")
    assert done.returncode == 3, done.stderr.decode()
    return FirstRun(done, site.root / "first", site.take_calls())


@pytest.fixture
def finished(first, tmp_path):
    """A copy of the first run's output that a test may change."""
    return shutil.copytree(first.output, tmp_path / "out")


def test_parts_equal_a_local_run(site, first):
    local = site.solve(*INPUTS, *FLAGS, "--summary", "local.json")
    assert local.returncode == 3
    assert joined(first.output) == local.stdout
    assert totals(first.done) == (
        "grids: {grids} ({ok} ok, 1 unreachable, 1 error), cells: {cells}, bytes: {bytes}, "
        "parts: 8 (0 reused)"
    ).format(**json.loads((site.root / "local.json").read_text()))


def test_shards_without_files_or_grids_leave_empty_parts(first):
    names = [f"part-{index:05}.ndjson" for index in range(SHARDS)]
    assert sorted(os.listdir(first.output)) == ["_manifest.json", "_summaries", *names]
    summaries = [json.loads(path.read_text()) for path in first.output.glob("_summaries/*")]
    empty = [summary for summary in summaries if summary["grids"] == 0]
    assert len(empty) == sum(part.stat().st_size == 0 for part in parts(first.output))
    assert {summary["bytes"] > 0 for summary in empty} == {False, True}


def test_a_task_that_dies_is_retried(site, first):
    assert not (site.root / "die-once").exists()
    summaries = [json.loads(path.read_text()) for path in first.output.glob("_summaries/*")]
    assert len(first.calls) == sum(summary["bytes"] > 0 for summary in summaries) + 1


def test_tasks_get_their_share_of_threads(first):
    assert all("--threads 1" in call for call in first.calls)


def test_a_deleted_part_is_made_again_alone(site, first, finished):
    (finished / "part-00000.ndjson").unlink()
    (finished / ".attempt-of-a-lost-executor").mkdir()
    before = identities(finished)
    site.take_calls()
    done = site.job(finished)
    assert done.returncode == 3, done.stderr.decode()
    assert len(site.take_calls()) == 1
    assert before.items() < identities(finished).items()
    assert joined(finished) == joined(first.output)
    assert totals(done) == totals(first.done).replace("0 reused", "7 reused")
    assert not list(finished.glob(".*"))


def test_a_finished_job_only_reports(site, first, finished):
    before = identities(finished)
    done = site.job(finished)
    assert done.returncode == 3
    assert identities(finished) == before
    assert totals(done) == totals(first.done).replace("0 reused", "8 reused")


def test_a_task_that_keeps_failing_fails_the_job(site, finished):
    (finished / "part-00000.ndjson").unlink()
    before = identities(finished)
    (site.root / "broken").touch()
    try:
        done = site.job(finished)
    finally:
        (site.root / "broken").unlink()
    assert done.returncode == 2
    assert "error: Spark gave up" in totals(done)
    assert "the disk is full" in totals(done)
    assert identities(finished) == before


def test_changed_settings_are_refused(site, finished):
    before = identities(finished)
    assert_refused(site.job(finished, inputs=["data"]), "different inputs:")
    assert_refused(site.job(finished, flags=[*FLAGS, "--maximize"]), "different flags:")
    assert_refused(site.job(finished, shards=3), "different shards:")
    assert_refused(site.job(finished, binary=site.binary), "different binary:")
    assert identities(finished) == before


@pytest.mark.parametrize(("suffix", "delay_ns"), [(b"1,1,1\n", 0), (b"", 10**9)])
def test_a_changed_size_or_time_is_refused(site, finished, suffix, delay_ns):
    path = site.root / "extra.csv"
    content, mtime = path.read_bytes(), path.stat().st_mtime_ns
    try:
        path.write_bytes(content + suffix)
        os.utime(path, ns=(mtime, mtime + delay_ns))
        assert_refused(site.job(finished), "different inputs:")
    finally:
        path.write_bytes(content)
        os.utime(path, ns=(mtime, mtime))


def test_parts_of_unknown_origin_are_refused(site, finished):
    manifest = finished / "_manifest.json"
    for text in (json.dumps(json.loads(manifest.read_text()) | {"version": 2}), "{"):
        manifest.write_text(text)
        assert_refused(site.job(finished), "not a version 1 manifest")
    manifest.unlink()
    assert_refused(site.job(finished), "holds parts but no _manifest.json")


@pytest.mark.parametrize(
    ("inputs", "flags", "message"),
    [
        (INPUTS, ["-o", "x"], "-o cannot be used"),
        (INPUTS, ["-qox"], "-qox cannot be used"),
        (INPUTS, ["--output=x"], "--output cannot be used"),
        (INPUTS, ["--format", "csv"], "--format must be ndjson or parquet"),
        (INPUTS, ["--shard", "1/2"], "--shard cannot be used"),
        (INPUTS, ["--summary", "x"], "--summary cannot be used"),
        (INPUTS, ["--fail-fast"], "--fail-fast cannot be used"),
        (INPUTS, ["--save-costs", "x.npy"], "--save-costs cannot be used"),
        (INPUTS, ["--no-such-flag"], "--no-such-flag"),
        (INPUTS, ["extra.csv"], "name the inputs before it"),
        (INPUTS, ["--files-from", "-"], "standard input"),
        (["-"], [], "standard input"),
        ([], [], "standard input"),
        (["missing.csv"], [], "missing.csv"),
        (["/dev/null"], [], "not a regular file"),
        (INPUTS, ["--queries", "missing.csv"], "missing.csv"),
        (["conf"], [], "no input file"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(site, tmp_path, inputs, flags, message):
    assert_refused(site.job(tmp_path / "out", inputs, flags), message)
    assert not (tmp_path / "out").exists()


def test_output_among_the_inputs_is_refused(site):
    assert_refused(site.job("data/b/out"), "inside the input data")
    assert_refused(site.job("data", inputs=["data/a.ndjson"]), "holds input files")


def test_a_job_without_a_grid_fails(site, tmp_path):
    done = site.job(tmp_path / "out", inputs=["data/c-no-grid.csv"], shards=1)
    assert done.returncode == 2
    assert totals(done) == "error: no grid was found in the input"


def test_spark_submit(site, tmp_path):
    (site.root / "list").write_text("extra.csv\ndata/e.ndjson\ndata/a.ndjson\n")
    flags = ["--files-from", "list", "-j2"]
    options = ["--binary", site.binary, "--shards", "2", "--output", tmp_path]
    done = site.run("spark-submit", "--master", MASTER, SCRIPT, *options, "--", *flags)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    assert joined(tmp_path) == site.solve(*flags).stdout


def test_a_dataset_is_read_as_it_lies_and_its_options_count(site):
    shutil.copytree(SCRIPT.parent.parent / "data/depots", site.root / "depots")
    flags = ["--keep", "site", "--glob", "!sketches"]
    done = site.job("out-depots", ["depots"], flags, shards=2, binary=site.binary)
    assert done.returncode == 0, done.stderr.decode()
    results = joined(site.root / "out-depots")
    assert results == site.solve("depots", *flags).stdout
    assert [json.loads(line)["cost"] for line in results.splitlines()] == [11, 14, 9]

    (site.root / "depots/pathsum.toml").unlink()
    again = site.job("out-depots", ["depots"], flags, shards=2, binary=site.binary)
    assert_refused(again, "different pathsum.toml")


def test_a_directory_is_read_whole_as_on_one_machine(site, tmp_path):
    data = shutil.copytree(SCRIPT.parent.parent / "data/depots", tmp_path / "in")
    (data / "README.txt").write_text("1,2\n")
    (data / "earlier.ndjson").write_bytes(site.solve("extra.csv").stdout)
    (data / "delta/_delta_log").mkdir(parents=True)
    (data / "frame").mkdir()
    for name in "delta/a.parquet", "frame/part-0.parquet", "frame/part-1.parquet":
        pq.write_table(pa.table({"a": [7, 1], "b": [3, 5]}), data / name)
    done = site.job(tmp_path / "out", [data], [], 2, site.binary)
    assert "grids: 6 (4 ok, 0 unreachable, 2 error)" in totals(done)
    assert joined(tmp_path / "out") == site.solve(data).stdout

    (data / "frame/other.csv").write_text("1,2\n")
    assert_refused(site.job(tmp_path / "more", [data], [], 2, site.binary), "beside other inputs")


@pytest.mark.parametrize(
    ("names", "flags", "counts"),
    [
        (["TEST"], ["--path=moves"], "pairs: 435, errors: 0"),
        (["TEST", "TRAIN"], ["--nearest=1", "--band=0"], "pairs: 30, errors: 0, accuracy: 70.0%"),
    ],
)
def test_series_are_warped_as_by_one_process(site, tmp_path, names, flags, counts):
    inputs = [SCRIPT.parent.parent / f"data/series/Pulses_{name}.ts" for name in names]
    done = site.job(tmp_path, ["--command=dtw", *inputs], flags, 3, site.binary)
    assert totals(done) == f"{counts}, parts: 3 (0 reused)"
    assert all(part.stat().st_size for part in parts(tmp_path))
    assert joined(tmp_path) == site.run(site.binary, "dtw", *inputs, *flags).stdout
    assert_refused(
        site.job(tmp_path, inputs, [], 3, site.binary), "belongs to a run with different"
    )


def test_parquet_parts_load_as_one_table(site, first, tmp_path):
    flags = [*FLAGS, "--format", "parquet"]
    done = site.job(tmp_path / "out", flags=flags, binary=site.binary)
    assert totals(done) == totals(first.done)
    site.solve(*INPUTS, *FLAGS, "-o", tmp_path / "local.parquet")
    assert pq.read_table(tmp_path / "out") == pq.read_table(tmp_path / "local.parquet")
    assert "8 reused" in totals(site.job(tmp_path / "out", flags=flags, binary=site.binary))
    assert_refused(site.job(tmp_path / "out", binary=site.binary), "different format:")


def test_changed_queries_are_refused(site, tmp_path):
    queries, output = tmp_path / "trips.csv", tmp_path / "out"
    manifest, header = output / "_manifest.json", "from_row,from_col,to_row,to_col\n"

    def job():
        return site.job(output, ["extra.csv"], ["--queries", queries], 1, site.binary)

    queries.write_text(header + "0,0,0,2\n")
    assert job().returncode == 0
    assert json.loads(joined(output))["cost"] == 5
    with_digest = json.loads(manifest.read_text())
    without_digest = {key: value for key, value in with_digest.items() if key != "queries"}
    for stored in with_digest, without_digest:
        manifest.write_text(json.dumps(stored))
        assert "1 reused" in totals(job())

    before = queries.stat()
    queries.write_text(header + "0,0,2,0\n")
    os.utime(queries, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_refused(job(), "different queries:")
    manifest.write_text(json.dumps(with_digest))
    assert_refused(job(), "different queries:")


def test_options_that_appear_during_the_job_leave_no_part(site, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("1,3\n1,5\n")
    (site.root / "meanwhile").write_text(f"touch {shlex.quote(str(tmp_path))}/in/pathsum.toml")
    try:
        done = site.job(tmp_path / "out", [tmp_path / "in"], [], shards=1)
    finally:
        (site.root / "meanwhile").unlink()
    assert_refused(done, "pathsum.toml changed while the job ran")
    assert not parts(tmp_path / "out")


def test_the_package_behind_pips_command_counts(site, tmp_path):
    command = Path(sys.executable).with_name("pathsum")
    assert site.job(tmp_path, ["extra.csv"], [], 1, command).returncode == 0
    stored = json.loads((tmp_path / "_manifest.json").read_text())
    assert stored["package"] == hashlib.sha256(Path(_native.__file__).read_bytes()).hexdigest()


def test_every_flag_that_names_a_file_is_accounted_for(site):
    """A new one must be refused, or be among the job's `other_files`."""
    flags = re.findall(r"(--[a-z-]+) <(?:FILE|DIR)", site.solve("--help").stdout.decode())
    refused, counted = {"--output", "--summary", "--save-costs"}, {"--files-from", "--queries"}
    assert set(flags) == refused | counted | {"--cache"}
