"""Usage: compare.py ENGINE FOLDER

Runs each export under the folder on the engine, and fails if any gives other rows than Rowplay.
crates/cli/tests/export makes the folder.
"""

import importlib
import sys
from pathlib import Path


def main(engine: str, folder: str) -> int:
    sys.dont_write_bytecode = True
    check = importlib.import_module(f"on_{engine}").check
    cases, failures = sorted(Path(folder).resolve().iterdir()), 0
    for case in cases:
        try:
            check(case)
        except Exception as error:
            failures += 1
            print(f"DIFFERS {case.name}: {' '.join(str(error).split())[:380]}", flush=True)
    print(f"{engine}: {len(cases) - failures} of {len(cases)} agree")
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
