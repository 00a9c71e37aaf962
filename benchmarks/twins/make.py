"""Writes a folder for each twin, and index.json with the rule and subject that should name each leak."""

import json
import sys
from pathlib import Path

from . import encoders, events, preprocessing, resampling, traps, windows
from .writer import write

FAMILIES = {
    "leakage.look-ahead": windows,
    "leakage.target-encoding": encoders,
    "leakage.synthetic-rows": resampling,
    "leakage.preprocessing": preprocessing,
    "leakage.events": events,
    "traps": traps,
}


def make(folder):
    index = []
    for family, module in FAMILIES.items():
        subject = None if module is resampling else "f"
        for pair in module.pairs():
            for side, table, rule in [("leaky", pair.leaky, family), ("honest", pair.honest, None)]:
                if table is not None:
                    name = f"{pair.name}-{side}"
                    write(folder / name, table, pair)
                    index.append({"name": name, "rule": rule, "subject": subject, "family": family})
    (folder / "index.json").write_text(json.dumps(index, indent=2))


if __name__ == "__main__":
    make(Path(sys.argv[1]))
