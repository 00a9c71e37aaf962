"""Wall time and peak memory of a whole process with all its children."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

WORK = Path(__file__).parent / "work"
AUDIT = [sys.executable, "-m", "audit"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def timed(command: list, expected: tuple[int, ...] = (0, 1), watch_every: float | None = None) -> Cost:
    """Watching memory takes time from the command, so it is done seldom, or in a run of its own.

    Memory is the sum of proportional set sizes, in which a page that processes share counts once (Linux only).
    """
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start, peak, done = time.perf_counter(), 0, threading.Event()
    process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment)

    def watch() -> None:
        nonlocal peak
        while not done.wait(watch_every):
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)])
                )

    threading.Thread(target=watch, daemon=True).start()
    errors = process.communicate()[1]
    done.set()
    if process.returncode not in expected:
        raise SystemExit(f"{command} exited with {process.returncode}:\n{errors.decode()[-2000:]}")
    return Cost(time.perf_counter() - start, peak / 2**20)
