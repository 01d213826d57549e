"""Usage: compare.py ENGINE FOLDER

Runs each export under the folder on the engine, and fails if any gives other rows than Rowplay.
crates/cli/tests/export makes the folder.
"""

import importlib
import re
import sys
from collections.abc import Callable
from pathlib import Path

sys.dont_write_bytecode = True
from rows import Difference  # noqa: E402


def problem_with(case: Path, check: Callable[[Path], None]) -> str | None:
    """A case with a file `stops` must stop, and one with `may-stop` may. It has a pattern for the message."""
    try:
        check(case)
    except Difference as difference:
        return str(difference)
    except Exception as error:
        patterns = (it.read_text() for it in (case / "stops", case / "may-stop") if it.exists())
        return None if any(re.search(it, str(error)) for it in patterns) else str(error)
    return "it goes on where Rowplay stops" if (case / "stops").exists() else None


def main(engine: str, folder: str) -> int:
    check = importlib.import_module(f"on_{engine}").check
    cases, failures = sorted(Path(folder).resolve().iterdir()), 0
    for case in cases:
        if problem := problem_with(case, check):
            failures += 1
            print(f"DIFFERS {case.name}: {' '.join(problem.split())[:380]}", flush=True)
    print(f"{engine}: {len(cases) - failures} of {len(cases)} agree")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
