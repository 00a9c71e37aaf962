"""The leakage screen on public tables with nothing declared: python -m benchmarks.leakage FOLDER

FOLDER holds NAME.csv.gz, each with its target as `label`, and index.json, which lists each one's leaks.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import audit


@dataclass(frozen=True)
class Screened:
    name: str
    task: str
    leaks: list[str]
    hits: list[str]
    false_alarms: list[str]
    legitimate: int


def screen_public_sets(folder: Path) -> list[Screened]:
    screened = []
    for entry in json.loads((folder / "index.json").read_text()):
        dataset = {"source": folder / f"{entry['name']}.csv.gz", "target": "label", "task": entry["task"]}
        if entry["task"] == "binary":
            dataset["positive"] = (
                pd.read_csv(dataset["source"], usecols=["label"], dtype=str).label.value_counts().idxmin()
            )
        result = audit.run({"dataset": dataset})
        warned = [each.subject for each in result.findings if (each.rule, each.status) == ("leakage.suspect", "warn")]
        legitimate = {each.name for each in result.features} - {*entry["leaks"], *entry["unclear"]}
        hits, false_alarms = ([name for name in warned if name in names] for names in (entry["leaks"], legitimate))
        screened.append(Screened(entry["name"], entry["task"], entry["leaks"], hits, false_alarms, len(legitimate)))
    return screened


def totals(screened: list[Screened]) -> dict[str, tuple[int, int]]:
    """Over the binary sets."""
    binary = [each for each in screened if each.task == "binary"]
    leaky, clean = [each for each in binary if each.leaks], [each for each in binary if not each.leaks]
    return {
        "leaky sets with a leak named": (sum(bool(each.hits) for each in leaky), len(leaky)),
        "leaking columns named": (sum(len(each.hits) for each in leaky), sum(len(each.leaks) for each in leaky)),
        "clean sets with a warning": (sum(bool(each.false_alarms) for each in clean), len(clean)),
        "legitimate columns with a warning": (
            sum(len(each.false_alarms) for each in binary),
            sum(each.legitimate for each in binary),
        ),
    }


if __name__ == "__main__":
    found = screen_public_sets(Path(sys.argv[1]))
    for each in found:
        print(
            f"{each.name:<22}{each.task:<12}{len(each.hits)} of {len(each.leaks)} leaks; false alarms: "
            f"{each.false_alarms}"
        )
    for what, (count, of) in totals(found).items():
        print(f"{what}: {count} of {of}")
