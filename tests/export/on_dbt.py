"""Runs `dbt build` on an export."""

import json
import os
import re
from pathlib import Path

import duckdb
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner
from on_duckdb import compare_files, compare_query, quoted


def check(case: Path) -> None:
    expected = json.loads((case / "expected.json").read_text())
    os.chdir(case / "export")
    try:
        result = dbtRunner().invoke(["build", "--log-level", "none", "--no-write-json"])
    finally:
        # The adapter would go on with this database for the next case.
        DuckDBConnectionManager.close_all_connections()
    if not result.success:
        bad = (it for it in result.result or [] if it.status in ("error", "fail"))
        raise RuntimeError(result.exception or [f"{it.node.name}: {it.message}" for it in bad][0])
    with duckdb.connect(str(case / "export" / "pipeline.duckdb")) as connection:
        for database, tables in expected["databases"].items():
            prefix = f"{database}_" if len(expected["databases"]) > 1 else ""
            for name, rows in tables.items():
                if name in expected["views"]:
                    continue
                model = re.sub("[^a-z0-9]+", "_", (prefix + name).lower()).strip("_")
                compare_query(connection, quoted(model), rows, False)
        compare_files(connection, case, expected["files"])
