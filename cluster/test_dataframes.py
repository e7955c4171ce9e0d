"""Runs the DataFrame recipe of docs/scaling.md on a cluster confined to 127.0.0.1."""

import re
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

import pathsum

PAGE = Path(__file__).parents[1] / "docs" / "scaling.md"


def test_the_recipe_splits_one_file_and_solves_every_grid(tmp_path, monkeypatch):
    stack = np.random.default_rng(1).integers(0, 999, (4000, 8, 6))
    ids = [f"g{number}" for number in range(len(stack))]
    (tmp_path / "grids").mkdir()
    table = pa.table({"id": ids, "grid": stack.tolist()})
    pq.write_table(table, tmp_path / "grids" / "all.parquet", row_group_size=500)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.files.maxPartitionBytes": "64k",
    }
    (recipe,) = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    with SparkSession.builder.config(map=settings).getOrCreate() as spark:
        exec(recipe, {"spark": spark, "__name__": "__main__"})

    parts = [pq.read_table(part).to_pylist() for part in (tmp_path / "costs").glob("*.parquet")]
    assert sum(map(bool, parts)) > 1
    found = sorted((row["id"], row["cost"]) for part in parts for row in part)
    assert found == sorted(zip(ids, (pathsum.solve(grid).cost for grid in stack), strict=True))
