"""The worker that renders while the command counts rows."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import audit
from audit.report.files import render_pages
from tests.helpers import run, sound

# It forks, so it runs apart from the tests' own threads. It renders once for each line that it reads.
PARENT = """
import sys
from contextlib import closing
from pathlib import Path
from audit.report.background import renderer

with closing(renderer(["html"])) as render:
    from audit.errors import InputError
    from audit.result.record import Result

    for house in sys.stdin:
        try:
            rendered = render(Result.read(Path("out")), ["html"], Path(house.strip()) if house.strip() else None)
            Path("page.html").write_bytes(rendered.files["report.html"])
            print("rendered", flush=True)
        except InputError as error:
            print(error, flush=True)
"""


@pytest.fixture
def parent():
    run(sound(300)).save("out", "json")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", PARENT], text=True, **pipes) as process:
        yield process
        process.kill()


def render(parent, house=""):
    print(house, file=parent.stdin, flush=True)
    return parent.stdout.readline().strip()


def test_the_worker_renders_the_same_page_and_goes_on_after_an_error_and_ctrl_c(parent):
    Path("house").mkdir()
    Path("house/report.html.j2").write_text("{{ nothing }}")
    assert (
        render(parent, Path("house").absolute()) == "report.templates: report.html.j2, line 1: 'nothing' is undefined"
    )
    workers = psutil.Process(parent.pid).children()
    assert workers and not any(worker.children() for worker in workers)
    for worker in workers:
        os.kill(worker.pid, signal.SIGINT)
    assert render(parent) == "rendered"
    assert Path("page.html").read_bytes() == render_pages(audit.load("out"), ["html"], None).files["report.html"]
    assert parent.communicate(timeout=60) == ("", "") and parent.returncode == 0


def test_the_worker_ends_with_a_parent_that_is_killed(parent):
    assert render(parent) == "rendered"
    parent.kill()
    assert parent.communicate(timeout=60)[0] == ""  # the pipe stays open for as long as the worker lives
