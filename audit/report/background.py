"""Rendering in a second process, which loads its libraries while the first is still counting rows."""

import contextlib
import gc
import multiprocessing
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from audit.report.files import Rendered
    from audit.result.record import Result


class BackgroundRenderer:
    """Start it before anything starts a thread: forking is safe only until then."""

    def __init__(self, formats: list[str]) -> None:
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._connection, formats), daemon=True)
        self._process.start()
        theirs.close()

    def __call__(self, result: "Result", formats: list[str], house: Path | None) -> "Rendered":
        self._connection.send((result, formats, house))
        answer = self._connection.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer  # type: ignore[no-any-return]

    def close(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(connection: Any, parents_end: Any, formats: list[str]) -> None:
    parents_end.close()  # so that this process ends when the parent does, however that goes
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.disable()
    from audit.report import files

    files.warm_up(formats)
    gc.freeze()
    gc.enable()
    with contextlib.suppress(EOFError, OSError):
        while True:
            request = connection.recv()
            try:
                answer: Any = files.render_pages(*request)
            except Exception as error:
                answer = error
            connection.send(answer)
