"""Run `pathsum solve` or `pathsum dtw` on a Spark cluster, over files on shared storage.

The parts in DIR, joined in order, equal one machine's results. Run the same command again to
finish an interrupted job. Exits 0 when everything was answered, 3 when some input was bad, and
2 when the job could not be run.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pyspark import SparkConf, SparkContext, SparkFiles, TaskContext

FORMAT_VERSION = 1
# Spark's and Hadoop's readers pass over names that start with "_" or ".".
MANIFEST = "_manifest.json"
SUMMARIES = "_summaries"
SCRATCH_PREFIX = ".attempt-"
SHIPPED_NAME = "pathsum"
# With a sixth digit, the parts' names would no longer sort in order.
MAX_SHARDS = 100_000

EXIT_OK, EXIT_CANNOT_RUN, EXIT_BAD_INPUT = 0, 2, 3
COUNTS = ("grids", "cells", "bytes", "ok", "unreachable", "error")
SERIES_COUNTS = ("pairs", "error", "labelled", "correct")

# Short flags may follow -q and carry their value, as in -qj4.
THREADS_FLAG = re.compile(r"--threads(=|$)|-q*j")
REFUSED_FLAG = re.compile(
    r"--(output|shard|summary|fail-fast|save-costs|list-files|help)(=|$)|-q*[oh]"
)
SELECTION_FLAGS = ("--glob", "--files-from")
QUERIES_FLAG = "--queries"
FORMAT_FLAG = "--format"
FORMATS = ("ndjson", "parquet")
CONFIG = "pathsum.toml"
# What the command that pip installs says, being only a script that loads the Python package.
LAUNCHER = re.compile(rb"#!(.*)\n(?s:.*)from pathsum\.__main__ import")
CONTAINER_NAME = re.compile(rb"\.(zip|tar|tgz|tzst|npz|xlsx|xlsm|ods)(\.gz|\.zst)?$", re.IGNORECASE)


class JobError(Exception):
    """The job cannot be run, for the reason given."""


class InputFile(NamedTuple):
    path: bytes
    size: int
    mtime_ns: int


@dataclass(frozen=True)
class Shard:
    """All that one task needs."""

    index: int
    files: list[InputFile]
    # What `dtw` is given to choose this shard's pairs. `solve` is given the files instead.
    pairs: list[str] | None
    format: str

    flags: list[str]
    cwd: Path
    output: Path
    others: dict[str, Path]
    # Those, and each pathsum.toml that applies, as they were when the job began.
    settings: list[InputFile]

    @property
    def part(self) -> Path:
        return self.output / f"part-{self.index:05}.{self.format}"

    @property
    def summary(self) -> Path:
        return self.output / SUMMARIES / f"part-{self.index:05}.json"

    def is_finished(self) -> bool:
        return self.summary.exists() and (self.part.exists() or self.needs_no_part(self.summary))

    def needs_no_part(self, summary: Path) -> bool:
        """An empty file is NDJSON, but would keep a folder of Parquet from loading."""
        return self.format == "parquet" and json.loads(summary.read_bytes()).get("grids") == 0


def parse_arguments(argv: list[str]) -> tuple[argparse.Namespace, list[str]]:
    """Returns the job's own arguments, and the command's flags, which follow `--`."""
    parser = argparse.ArgumentParser(
        usage="%(prog)s --master URL --binary PATH --shards N --output DIR [--command dtw] "
        "INPUT... [-- the command's flags]",
        description=__doc__,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("inputs", nargs="*", metavar="INPUT", help="a file or directory that every node can read")
    add("--master", metavar="URL", help="the Spark master; optional under spark-submit")
    add("--binary", metavar="PATH", type=Path, required=True, help="the pathsum to ship")
    add("--shards", metavar="N", type=int, required=True, help="the number of tasks and parts")
    add("--output", metavar="DIR", type=Path, required=True, help="where every node writes parts")
    add("--command", choices=("solve", "dtw"), default="solve", help="what to run (default: solve)")
    split = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_intermixed_args(argv[:split])
    if not 1 <= args.shards <= MAX_SHARDS:
        parser.error(f"--shards must be from 1 to {MAX_SHARDS}")
    if args.command == "dtw" and len(args.inputs) not in (1, 2):
        parser.error("dtw takes one input or two")
    # Otherwise Spark would quietly run the whole job on this machine.
    if args.master is None and "PYSPARK_GATEWAY_PORT" not in os.environ:
        parser.error("--master is required, except under spark-submit")
    return args, argv[split + 1 :]


def flags_for_tasks(inputs: list[str], flags: list[str]) -> tuple[list[str], list[str], str]:
    """Checks the command's flags. Returns those that select no files, the globs and the format."""
    kept: list[str] = []
    globs: list[str] = []
    sources, format_name = list(inputs), FORMATS[0]
    words = iter(flags)
    for word in words:
        name, equals, value = word.partition("=")
        if REFUSED_FLAG.match(word):
            raise JobError(f"{name} cannot be used here: the parts must join into one run")
        if name not in (*SELECTION_FLAGS, FORMAT_FLAG):
            kept.append(word)
            continue
        value = value if equals else next(words, "")
        if name == FORMAT_FLAG:
            format_name = value
        elif name == "--files-from":
            sources.append(value)
        else:
            globs.append(f"--glob={value}")
    if format_name not in FORMATS:
        raise JobError(f"{FORMAT_FLAG} must be {' or '.join(FORMATS)}, so that the parts can join")
    if not sources or "-" in sources + kept:
        raise JobError("the job cannot read standard input: name files or directories")
    return kept, globs, format_name


def list_files(binary: Path, arguments: list[str], command: str = "solve") -> list[bytes]:
    """Asks the binary what it would read, so that the rules of the walk live in one place."""
    words = [str(binary), command, "--list-files", *arguments]
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode != EXIT_OK:
        raise JobError(describe_failure(done))
    return done.stdout.split(b"\0")[:-1]


def describe_failure(done: subprocess.CompletedProcess[bytes]) -> str:
    reason = done.stderr[-2000:].decode(errors="replace").strip()
    return f"pathsum exited with status {done.returncode}: {reason}"


def examine(path: bytes, cwd: Path) -> InputFile:
    status = os.stat(cwd / os.fsdecode(path))
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
        raise JobError(f"{os.fsdecode(path)} is not a regular file, so tasks cannot read it")
    return InputFile(path, status.st_size, status.st_mtime_ns)


def refuse_mixed_folders(binary: Path, paths: list[bytes], flags: list[str]) -> None:
    """A listed folder, such as a Delta table, stands for one error record. A task given its name
    walks it, and must find that and no more."""
    for path in filter(os.path.isdir, paths):
        name = os.fsdecode(path)
        if list_files(binary, [*flags, "--", name]) != [path]:
            raise JobError(
                f"{name} holds a table that pathsum refuses, beside other inputs: "
                "run `pathsum solve` on it for the cause, or leave the table out with --glob"
            )


def refuse_overlap(output: Path, inputs: list[str], paths: list[bytes]) -> None:
    """A later run would take this run's parts for input."""
    for name in inputs:
        if output.is_relative_to(Path(name).resolve()):
            raise JobError(f"the output directory is inside the input {name}: put it elsewhere")
    # Links and --files-from can lead there too.
    for parent in {os.path.dirname(path) for path in paths}:
        if Path(os.fsdecode(parent)).resolve() == output:
            raise JobError("the output directory holds input files: put it elsewhere")


def split_by_size(files: list[InputFile], count: int) -> list[list[InputFile]]:
    """Cuts the bytes into equal runs, and gives each file to the run that holds its middle."""
    runs: list[list[InputFile]] = [[] for _ in range(count)]
    # The extra byte spreads empty files too.
    total = sum(file.size + 1 for file in files)
    before = 0
    for file in files:
        runs[(before + file.size // 2) * count // total].append(file)
        before += file.size + 1
    return runs


def config_files(files: list[InputFile], flags: list[str], cwd: Path) -> list[Path]:
    """The pathsum.toml that applies in each of the files' folders, where one does."""
    if "--no-config" in flags:
        return []
    paths = [cwd / os.fsdecode(file.path) for file in files]
    folders = {path.parent for path in paths}
    folders |= {path.resolve().parent for path in paths if path.is_symlink()}
    nearest = (
        next(filter(Path.is_file, (it / CONFIG for it in (folder, *folder.parents))), None)
        for folder in sorted(folder.resolve() for folder in folders)
    )
    return [config for config in nearest if config is not None]


def other_files(binary: Path, flags: list[str]) -> dict[str, Path]:
    """The files besides inputs and their options that answers depend on, by the manifest's keys."""
    found = {}
    for word, following in zip(flags, [*flags[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name == QUERIES_FLAG:
            found["queries"] = Path(value if equals else following).absolute()
    with binary.open("rb") as file:
        launcher = LAUNCHER.match(file.read(4096))
    if launcher:
        python = shlex.split(os.fsdecode(launcher[1]))
        # Like the script, this must not find a package in the working directory.
        code = "import sys; del sys.path[0]; import pathsum; print(pathsum._native.__file__)"
        done = subprocess.run([*python, "-c", code], capture_output=True, check=False)
        if done.returncode != EXIT_OK:
            raise JobError(f"cannot tell which package {binary} runs: give a compiled pathsum")
        found["package"] = Path(os.fsdecode(done.stdout.rstrip(b"\n")))
    return found


def examine_settings(
    files: list[InputFile], flags: list[str], others: dict[str, Path], cwd: Path
) -> list[InputFile]:
    paths = {*config_files(files, flags, cwd), *others.values()}
    return [examine(os.fsencode(path), cwd) for path in sorted(paths)]


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def describe_job(
    binary: Path, files: list[InputFile], flags: list[str], globs: list[str], shards: int
) -> dict[str, object]:
    """All that decides the parts' contents, but for `other_files`."""
    inputs, options = hashlib.sha256(), hashlib.sha256()
    for file in files:
        inputs.update(b"%b\0%d\0%d\0" % file)
    configs = config_files(files, flags, Path.cwd())
    for config in configs:
        options.update(b"%b\0%b\0" % (os.fsencode(config), config.read_bytes()))
    return {
        "version": FORMAT_VERSION,
        "inputs": {"files": len(files), "sha256": inputs.hexdigest()},
        "flags": flags,
        # An older manifest lacks these two, which is the same as null.
        "globs": globs or None,
        CONFIG: options.hexdigest() if configs else None,
        "shards": shards,
        "binary": digest_of(binary),
    }


def claim_output(output: Path, job: dict[str, object], others: dict[str, Path]) -> None:
    """Writes the manifest, or checks that the one already there describes this job."""
    job = job | {key: digest_of(path) for key, path in others.items()}
    manifest = output / MANIFEST
    advice = "delete the directory or choose another --output"
    if manifest.exists():
        try:
            earlier = json.loads(manifest.read_bytes())
        except ValueError:
            earlier = None
        if not isinstance(earlier, dict) or earlier.get("version") != FORMAT_VERSION:
            raise JobError(f"{manifest} is not a version {FORMAT_VERSION} manifest: {advice}")
        # These are absent from the manifest of a `solve` to NDJSON.
        job = dict.fromkeys(("dtw", "format")) | job
        # An older manifest lacks these digests. A file untouched since it was written is the same.
        for key, path in others.items():
            if path.stat().st_ctime_ns < manifest.stat().st_mtime_ns:
                earlier.setdefault(key, job[key])
        if changed := ", ".join(key for key in job if earlier.get(key) != job[key]):
            raise JobError(f"{output} belongs to a run with different {changed}: {advice}")
    elif any(output.glob("part-*")):
        raise JobError(f"{output} holds parts but no {MANIFEST}: {advice}")
    else:
        output.mkdir(parents=True, exist_ok=True)
        draft = output / f".{MANIFEST}"
        draft.write_text(json.dumps(job, indent=2) + "\n")
        publish(draft, manifest)
    (output / SUMMARIES).mkdir(exist_ok=True)


def publish(draft: Path, target: Path) -> None:
    # A later run trusts the name, so the bytes must reach storage first.
    with draft.open("rb+") as file:
        os.fsync(file.fileno())
    draft.replace(target)


def run_binary(shard: Shard, part: Path, summary: Path) -> None:
    # Spark's path may be relative to the executor's directory, and the binary runs in the driver's.
    binary = os.path.abspath(SparkFiles.get(SHIPPED_NAME))
    command = [binary, *(["dtw", *shard.pairs] if shard.pairs else ["solve", "--files-from", "-"])]
    command += ["--format", shard.format, "--output", str(part), "--summary", str(summary)]
    if not any(THREADS_FLAG.match(flag) for flag in shard.flags):
        # Left alone, every task would take all of its machine's cores.
        task = TaskContext.get()
        command += ["--threads", str(task.cpus() if task else 1)]
    done = subprocess.run(
        command + shard.flags,
        input=b"".join(file.path + b"\0" for file in shard.files),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd=shard.cwd,
        check=False,
    )
    sys.stderr.write(done.stderr.decode(errors="replace"))
    if done.returncode in (EXIT_OK, EXIT_BAD_INPUT):
        return
    gave_up = done.returncode == EXIT_CANNOT_RUN and summary.exists()
    if not gave_up or json.loads(summary.read_bytes()).get("grids") != 0:
        raise JobError(f"{shard.part.name}: {describe_failure(done)}")
    # These files hold no grid, but another shard's may.
    part.touch()


def run_task(shard: Shard) -> None:
    """Runs on an executor. Raises on any failure, so that Spark tries again."""
    # Attempts may overlap, and only one that passes every check may leave a part.
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=shard.output) as scratch:
        part, summary = Path(scratch, shard.part.name), Path(scratch, "summary.json")
        if shard.files:
            run_binary(shard, part, summary)
        else:
            part.touch()
            summary.write_text(json.dumps(dict.fromkeys((*COUNTS, "seconds"), 0)) + "\n")
        for file in shard.files:
            if examine(file.path, shard.cwd) != file:
                raise JobError(f"{os.fsdecode(file.path)} changed while the job ran")
        now = examine_settings(shard.files, shard.flags, shard.others, shard.cwd)
        for file in set(now) ^ set(shard.settings):
            raise JobError(f"{os.fsdecode(file.path)} changed while the job ran")
        publish(summary, shard.summary)
        if not shard.needs_no_part(shard.summary):
            publish(part, shard.part)


def run_on_spark(master: str | None, binary: Path, shards: list[Shard]) -> None:
    try:
        conf = SparkConf().setIfMissing("spark.app.name", "pathsum")
        if master is not None:
            conf.setMaster(master)
        with SparkContext(conf=conf) as context:
            context.addFile(str(binary))
            context.parallelize(shards, len(shards)).foreach(run_task)
    except Exception as error:
        # Spark has logged the stack traces, which bury the cause.
        cause = re.search(r"^\S*JobError: (.*)", str(error), re.MULTILINE)
        reason = cause[1] if cause else str(error).partition("\n\tat ")[0]
        raise JobError(f"Spark gave up; finished parts are kept: {reason}") from error


def report(shards: list[Shard], reused: int) -> int:
    totals: Counter[str] = Counter()
    for shard in shards:
        summary = json.loads(shard.summary.read_bytes())
        totals.update({key: summary.get(key, 0) for key in {*COUNTS, *SERIES_COUNTS}})
    if shards[0].pairs:
        counts = f"pairs: {totals['pairs']}, errors: {totals['error']}"
        if labelled := totals["labelled"]:
            counts += f", accuracy: {totals['correct'] / labelled:.1%}"
    elif totals["grids"] == 0:
        raise JobError("no grid was found in the input")
    else:
        counts = (
            f"grids: {totals['grids']} ({totals['ok']} ok, {totals['unreachable']} unreachable, "
            f"{totals['error']} error), cells: {totals['cells']}, bytes: {totals['bytes']}"
        )
    print(f"{counts}, parts: {len(shards)} ({reused} reused)", file=sys.stderr)
    return EXIT_BAD_INPUT if totals["error"] else EXIT_OK


def run_job(args: argparse.Namespace, flags: list[str]) -> int:
    cwd, output, binary = Path.cwd(), args.output.resolve(), args.binary.absolute()
    task_flags, globs, format_name = flags_for_tasks(args.inputs, flags)
    # Only the binary can tell a flag's value from an input, which every task would read.
    probe = [str(binary)] * (len(args.inputs) if args.command == "dtw" else 1)
    if list_files(binary, [*probe, *task_flags], args.command) != list(map(os.fsencode, probe)):
        raise JobError(f"only {args.command} flags may follow --: name the inputs before it")
    paths = list_files(binary, [*args.inputs, *flags], args.command)
    if not paths:
        raise JobError("no input file was found")
    refuse_overlap(output, args.inputs, paths)
    files = [examine(path, cwd) for path in paths]
    if args.command == "dtw":
        # Every task reads all the files, and takes its own share of the pairs.
        runs = [files] * args.shards
    else:
        runs = split_by_size(files, args.shards)
        # A task's files are named, so globs matter to it only if they choose members.
        if not any(CONTAINER_NAME.search(path) for path in paths):
            globs = []
        refuse_mixed_folders(binary, paths, task_flags + globs)
    others, shards = other_files(binary, task_flags), []
    for index, run in enumerate(runs):
        settings = examine_settings(run, task_flags, others, cwd)
        pairs = (
            [*args.inputs, f"--shard={index + 1}/{len(runs)}"] if args.command == "dtw" else None
        )
        shards.append(
            Shard(index, run, pairs, format_name, task_flags + globs, cwd, output, others, settings)
        )

    with tempfile.TemporaryDirectory() as directory:
        # Executors fetch it late, so a rebuild during the job must not reach them.
        shipped = Path(shutil.copy(binary, Path(directory, SHIPPED_NAME)))
        job = describe_job(shipped, files, task_flags, globs, args.shards)
        if args.command == "dtw":
            job["dtw"] = args.inputs
        if format_name != FORMATS[0]:
            job["format"] = format_name
        claim_output(output, job, others)
        pending = [shard for shard in shards if not shard.is_finished()]
        if pending:
            run_on_spark(args.master, shipped, pending)
    for leftover in output.glob(f"{SCRATCH_PREFIX}*"):
        shutil.rmtree(leftover, ignore_errors=True)
    return report(shards, reused=len(shards) - len(pending))


def main() -> int:
    try:
        return run_job(*parse_arguments(sys.argv[1:]))
    except (JobError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return EXIT_CANNOT_RUN


if __name__ == "__main__":
    sys.exit(main())
