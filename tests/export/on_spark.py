"""Runs an export on Spark. All share one session, since starting one takes longer than most runs."""

import functools
import json
import os
import runpy
import sys
import time
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession
from rows import Difference, Expected, compare_rows, compare_text


@functools.cache
def session() -> SparkSession:
    # Spark gives times in Python's zone.
    os.environ |= {"TZ": "UTC", "SPARK_LOCAL_IP": "127.0.0.1"}
    time.tzset()
    settings = {
        "spark.ui.enabled": False,
        "spark.ui.showConsoleProgress": False,
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        # Several partitions, so that rows do lose their order where nothing keeps it.
        "spark.sql.shuffle.partitions": 3,
        "spark.sql.adaptive.enabled": False,
        "spark.sql.codegen.wholeStage": False,
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    }
    spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def compare_frame(what: str, expected: Expected, frame: DataFrame) -> None:
    compare_rows(what, expected, frame.columns, frame.collect(), is_ordered=False)


def compare_file(case: Path, name: str, expected: Expected) -> None:
    """Spark writes a folder, with a part for each partition."""
    folder, wanted = case / "export" / "out" / name, case / "expected" / name
    if not folder.is_dir():
        raise Difference(f"it does not write {name}")
    parts = [path.read_bytes() for path in sorted(folder.glob("part-*")) if path.stat().st_size]
    if name.endswith(".parquet"):
        compare_frame(name, expected, session().read.parquet(str(folder)))
    elif name.endswith((".json", ".jsonl", ".ndjson")):
        text = wanted.read_text()
        rows = json.loads(text) if name.endswith(".json") else map(json.loads, text.splitlines())
        if list(map(json.loads, b"".join(parts).splitlines())) != list(rows):
            raise Difference(f"{name} has other values")
    else:
        lines = wanted.read_bytes().splitlines(True)
        header = lines[0] if len(lines) > len(expected["rows"]) else b""
        later = [part.removeprefix(header) for part in parts[1:]]
        compare_text(name, wanted, b"".join(parts[:1] + later))


def check(case: Path) -> None:
    expected, spark = json.loads((case / "expected.json").read_text()), session()
    sys.argv = [str(case / "export" / "pipeline.py")]
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
        for name, rows in expected["steps"].items():
            compare_frame(name, rows, spark.table("`" + name.replace("`", "``") + "`"))
        for database, tables in expected["databases"].items():
            prefix = f"{database}." if len(expected["databases"]) > 1 else ""
            for name, rows in tables.items():
                if name in expected["views"]:
                    continue
                path = case / "export" / "out" / "tables" / (prefix + name)
                compare_frame(name, rows, spark.read.parquet(str(path)))
        for name, rows in expected["files"].items():
            compare_file(case, name, rows)
    finally:
        spark._jsparkSession.sessionState().catalog().clearTempTables()
