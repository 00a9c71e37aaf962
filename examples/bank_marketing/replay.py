"""Replays Bank Marketing quarter by quarter, as a scheduled audit of one ageing model would have seen it."""

import argparse
import os
from pathlib import Path

import pandas as pd

import audit

SPEC = Path(__file__).parents[2] / "configs" / "bank-scheduled.yaml"


def replay(spec: Path, history: Path) -> None:
    for day in pd.date_range("2008-12-01", "2010-12-01", freq="3MS"):
        os.environ["SOURCE_DATE_EPOCH"] = str(int(day.timestamp()))  # the run's time, and so the window's end
        result = audit.run(spec, history=history)
        share, area = result.data.outcome.value, result.metrics["roc_auc"].value
        print(f"{day:%Y-%m-%d}  {result.verdict:<4}  {share:6.1%} say yes  ROC-AUC {area:.2f}")
    print(f"Open {history / 'index.html'}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=Path, default=Path("reports/replay"))
    replay(SPEC, parser.parse_args().history)
