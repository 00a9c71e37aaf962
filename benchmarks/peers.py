"""Times the command beside its peers, as whole processes, in one run: python -m benchmarks.peers DRIVERS

DRIVERS holds make_table.py and run_NAME.py for each peer. The tools do not do the same work as each other, or as this.
"""

import argparse
import subprocess
import sys
from pathlib import Path
from statistics import median

import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.timing import AUDIT, WORK, Cost, timed

PEERS = {
    "skore": "skore==0.28.0 pyarrow",
    "evidently": "evidently==0.7.23 pandas<3 pyarrow",
    "deepchecks": "deepchecks==0.19.1 setuptools<81 scikit-learn<1.6 numpy<2 pandas<2.2 scipy<1.14 plotly<6 "
    "category-encoders<2.7 pyarrow<18 ipywidgets<8",
}
SPEC = """\
dataset: {{source: {source}, target: y, split: split, time: decided_at, segments: [job, marital]}}
timing: {{known_after: [duration]}}
model: {{score: score}}
decision: {{costs: {{false_positive: 8, false_negative: 80}}}}
"""


def interpreter(peer: str) -> Path:
    """pip compiles bytecode as it installs, without which imports take three times as long."""
    python = WORK / peer / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", WORK / peer], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PEERS[peer].split()], check=True)
    return python


def table(drivers: Path, rows: int) -> Path:
    path = WORK / f"{rows}.parquet"
    if not path.exists():
        subprocess.run([sys.executable, drivers / "make_table.py", str(rows), path], check=True)
    return path


def repeated(source: Path, times: int) -> Path:
    """Copies of a table, each with its scores and balances nudged so that none repeats another's rows."""
    folder, rows = WORK / f"{source.stem}-times-{times}", None
    folder.mkdir(exist_ok=True)
    for copy in (copy for copy in range(times) if not (folder / f"{copy}.parquet").exists()):
        rows = rows or pq.read_table(source)
        changed = {"score": pc.power(rows["score"], 1 + copy * 1e-6), "balance": pc.add(rows["balance"], copy)}
        nudged = rows.drop_columns(list(changed))
        for name, column in changed.items():
            nudged = nudged.append_column(name, column)
        pq.write_table(nudged, folder / f"{copy}.parquet")
    return folder


def ours(source: Path, *options: str) -> list:
    spec = WORK / f"{source.stem}.yaml"
    spec.write_text(SPEC.format(source=source.name))
    return [*AUDIT, "run", spec, "--out", WORK / "out", "--format", "html,json", *options]


def race(commands: dict[str, list], rounds: int, expected: tuple[int, ...] = (0, 1)) -> None:
    """In turns, so that a slow minute slows all alike. Prints the median time, and the peak memory of one more run."""
    costs = [[timed(command, expected) for command in commands.values()] for _ in range(rounds)]
    for (name, command), own in zip(commands.items(), zip(*costs, strict=True), strict=True):
        cost = Cost(median(each.seconds for each in own), timed(command, expected, 0.02).megabytes)
        print(f"{name:<44}{cost}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drivers", type=Path)
    parser.add_argument("--deepchecks", action="store_true", help="adds about ten minutes")
    parser.add_argument("--large", action="store_true", help="10M rows, and up to 100M on a local cluster")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    timed([*AUDIT, "demo", "--out", WORK / "out"])  # compiles the bytecode
    race(
        {"--help": [*AUDIT, "--help"], "a spec error": [*AUDIT, "run", Path(__file__).parents[1] / "Makefile"]},
        5,
        (0, 2),
    )
    for rows in (45_000, 1_000_000):
        source = table(arguments.drivers, rows)
        commands = {
            f"{rows:,} rows: HTML and JSON": ours(source),
            f"{rows:,} rows: with the PDF": ours(source, "--format", "html,json,pdf"),
        }
        for peer in (peer for peer in PEERS if peer != "deepchecks" or arguments.deepchecks):
            commands[f"{rows:,} rows: {peer}"] = [
                interpreter(peer),
                arguments.drivers / f"run_{peer}.py",
                source,
                WORK / "peer.html",
            ]
        race(commands, arguments.rounds)
    if arguments.large:
        source = table(arguments.drivers, 10_000_000)
        race({"10,000,000 rows": ours(source)}, arguments.rounds)
        for times in (1, 10):
            cost = timed(ours(repeated(source, times), "--cluster", "local"), watch_every=0.5)
            print(f"{f'{times}0,000,000 rows, --cluster local':<44}{cost}", flush=True)
