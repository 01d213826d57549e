"""Compares an engine's rows and files with Rowplay's."""

import codecs
import math
import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any, TypedDict


class Expected(TypedDict):
    columns: list[str]
    types: list[str]
    rows: list[list[str | None]]


class Difference(Exception):
    pass


def is_same(text: str | None, kind: str, value: object) -> bool:
    """Whether a value is the one that Rowplay prints as `text`, and of its kind."""
    if text is None or value is None:
        return text is None and value is None
    match kind:
        case "boolean":
            return value is (text == "true")
        case "integer" | "decimal":
            return isinstance(value, int | Decimal) and value == Decimal(text)
        case "float":
            return isinstance(value, float) and math.isclose(value, float(text), rel_tol=1e-13)
        case "date":
            return value == date.fromisoformat(text)
        case "timestamp":
            return value == datetime.fromisoformat(text)
    return value == text


def compare_rows(
    what: str,
    expected: Expected,
    columns: Sequence[str],
    rows: Sequence[Sequence[Any]],
    is_ordered: bool = True,
) -> None:
    if list(columns) != expected["columns"]:
        raise Difference(f"{what} has the columns {columns}, not {expected['columns']}")
    if len(rows) != len(expected["rows"]):
        raise Difference(f"{what} has {len(rows)} rows, not {len(expected['rows'])}")
    left = list(rows)
    for number, wanted in enumerate(expected["rows"], 1):
        candidates = enumerate(left[:1] if is_ordered else left)
        found = (at for at, row in candidates if all(map(is_same, wanted, expected["types"], row)))
        if (at := next(found, None)) is None:
            cells = zip(columns, wanted, expected["types"], left[0])
            name, text, _, own = next(it for it in cells if not is_same(*it[1:]))
            row = f"row {number} of {what}"
            raise Difference(f"{name} is {own!r} in {row}, not {text!r} as in {wanted}")
        del left[at]


def without_padding(content: bytes) -> bytes:
    """An engine gives all of a column's decimals as many places as the longest has."""
    return re.sub(rb"(?<=\d)(?:(\.\d*?[1-9])|\.)0*(?!\d)", rb"\1", content)


def compare_text(what: str, expected: Path, content: bytes, is_ordered: bool = True) -> None:
    # Without a header, the byte-order mark is written with the first row.
    if not content and expected.read_bytes() in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE):
        return
    wanted, got = (without_padding(it).splitlines(True) for it in (expected.read_bytes(), content))
    if not is_ordered:
        wanted, got = sorted(wanted), sorted(got)
    for number, (line, own) in enumerate(zip(wanted + [b""], got + [b""]), 1):
        if line != own:
            raise Difference(f"line {number} of {what} is {own!r}, not {line!r}")
