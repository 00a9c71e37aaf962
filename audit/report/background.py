"""Rendering in a worker process, which loads its libraries while the main one is still counting rows."""

import contextlib
import gc
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, wait
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from audit.report.files import Rendered
    from audit.result.record import Result


class BackgroundRenderer:
    """Calls `render_pages` in a worker. Make it before anything starts a thread: forking is safe only until then."""

    def __init__(self, formats: list[str]) -> None:
        others = set(multiprocessing.active_children())
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._pool = ProcessPoolExecutor(1, context, initializer=_follow_parent)
        self._warming_up = self._pool.submit(_warm_up, formats)
        self._workers = set(multiprocessing.active_children()) - others

    def __call__(self, result: "Result", formats: list[str], house: Path | None) -> "Rendered":
        from audit.report.files import render_pages

        # Before Python 3.11.5, a pool hangs if its worker is killed while a large task waits in the pipe. Whatever
        # failed in warming up fails again in the report, and is raised then.
        wait([self._warming_up])
        rendered = self._pool.submit(render_pages, result, formats, house)
        self._pool.submit(gc.collect)  # between reports, when nobody is waiting
        import_module("filelock")  # which writing the files will need, while there is nothing else to do
        return rendered.result()

    def close(self) -> None:
        """End the worker at once. A pool would wait for it, even to finish loading after an error in the spec."""
        for worker in self._workers:
            worker.kill()
        self._pool.shutdown()


def renderer(formats: list[str]) -> BackgroundRenderer:
    """Start a stand-in for `render_pages` that prepares for these formats. Close it after the last report."""
    return BackgroundRenderer(formats)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed, which a pool's worker would outlive."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _warm_up(formats: list[str]) -> None:
    """Load the libraries, fonts and templates that a report needs."""
    gc.disable()
    from audit.core.chart import FigureKey, Lines, Series
    from audit.errors import OutputError
    from audit.report import files, pages, pdf  # noqa: F401  (`files` is only loaded)
    from audit.report.drawing.svg import draw_all
    from audit.result.record import Result

    draw_all({FigureKey("", 0): Lines("", [Series("fonts", [0, 1], [0, 1])], "x", "y")})
    pages.compile_templates()
    Result.model_rebuild()
    if "pdf" in formats:
        with contextlib.suppress(OutputError):
            pdf.load_renderer()
    gc.freeze()
