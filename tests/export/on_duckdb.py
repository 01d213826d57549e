"""Runs an export on DuckDB."""

import json
import os
from pathlib import Path

import duckdb
from rows import Difference, Expected, compare_rows, compare_text

Connection = duckdb.DuckDBPyConnection


def quoted(*names: str) -> str:
    return ".".join('"' + name.replace('"', '""') + '"' for name in names)


def compare_query(connection: Connection, what: str, expected: Expected, is_ordered: bool) -> None:
    result = connection.execute(f"FROM {what}")
    columns = [column[0] for column in result.description]
    compare_rows(what, expected, columns, result.fetchall(), is_ordered)


def compare_files(connection: Connection, case: Path, files: dict[str, Expected]) -> None:
    out = case / "export" / "out"
    written = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    if written != set(files):
        raise Difference(f"it writes {sorted(written)}, not {sorted(files)}")
    for name, expected in files.items():
        if name.endswith(".parquet"):
            compare_query(connection, quoted(f"out/{name}"), expected, True)
        elif name.endswith((".json", ".jsonl", ".ndjson")):
            if json_values(out / name) != json_values(case / "expected" / name):
                raise Difference(f"{name} has other values")
        else:
            compare_text(name, case / "expected" / name, (out / name).read_bytes())


def json_values(path: Path) -> list[object]:
    text = path.read_text()
    return [json.loads(it) for it in ([text] if path.suffix == ".json" else text.splitlines())]


def check(case: Path) -> None:
    expected = json.loads((case / "expected.json").read_text())
    os.chdir(case / "export")
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        connection.execute(Path("pipeline.sql").read_bytes().decode())
        for name, rows in expected["steps"].items():
            compare_query(connection, quoted(name), rows, True)
        for database, tables in expected["databases"].items():
            schema = [database] if len(expected["databases"]) > 1 else []
            for name, rows in tables.items():
                compare_query(connection, quoted(*schema, name), rows, False)
        compare_files(connection, case, expected["files"])
