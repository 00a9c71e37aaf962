"""Rendering in other processes, which load their libraries while the first is still counting rows."""

import contextlib
import gc
import multiprocessing
import signal
import sys
from collections.abc import Callable
from functools import partial
from typing import Any


class Assistant:
    """A process that serves the function which `prepare` returns.

    Start it before anything starts a thread: forking is safe only until then. Unlike a pool's worker, it ends with its
    parent even when that is killed.
    """

    def __init__(self, prepare: Callable[[], Callable[..., Any]]) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._connection, prepare))
        self._process.start()
        theirs.close()

    def ask(self, *arguments: Any) -> Callable[[], Any]:
        """Returns the function that waits for the answer."""
        self._connection.send(arguments)
        return self._answer

    def _answer(self) -> Any:
        answer = self._connection.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def __call__(self, *arguments: Any) -> Any:
        return self.ask(*arguments)()

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(connection: Any, parents_end: Any, prepare: Callable[[], Callable[..., Any]]) -> None:
    parents_end.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()  # garbage is collected between answers, when nobody is waiting
    function = prepare()
    gc.freeze()
    with contextlib.suppress(EOFError, OSError):
        while True:
            arguments = connection.recv()
            try:
                answer = function(*arguments)
            except Exception as error:
                answer = error
            connection.send(answer)
            gc.collect()
    for child in multiprocessing.active_children():
        child.kill()


def renderer(formats: list[str]) -> Assistant:
    """Stands in for `render_pages`."""
    return Assistant(partial(_prepare_renderer, formats))


def _prepare_painter() -> Callable[..., Any]:
    from audit.report.drawing.svg import draw_all

    return draw_all


def _prepare_renderer(formats: list[str]) -> Callable[..., Any]:
    from audit.core.chart import Chart, Lines, Series
    from audit.errors import OutputError
    from audit.report.drawing.svg import draw_all

    draw_all({"": Lines("", [Series("fonts", [0, 1], [0, 1])], "x", "y")})
    painter = Assistant(_prepare_painter)

    from audit.report import files, pages, pdf
    from audit.result.record import Result

    pages.compile_templates()
    Result.model_rebuild()
    if "pdf" in formats:
        with contextlib.suppress(OutputError):
            pdf.load_renderer()

    def draw_on_two_cores(charts: dict[str, Chart]) -> dict[str, str]:
        theirs = painter.ask(dict(list(charts.items())[1::2]))
        try:
            ours = draw_all(dict(list(charts.items())[::2]))
        finally:
            rest = theirs()  # always collected, or the next report would get this one's figures
        return {**ours, **rest}

    return partial(files.render_pages, draw_all=draw_on_two_cores)
