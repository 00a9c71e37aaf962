"""Locks exclude, and a write is whole or absent."""

import errno
import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import audit
from audit.errors import OutputError
from audit.history.store import read_runs
from audit.report.index import write_index
from audit.utils.files import LOCK_FILE, locked, replace_file, staged, writing_to
from tests.helpers import ROOT, listed, sound, write_spec

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX locks and permissions")

HOLD = """
import sys
from pathlib import Path
from audit.utils.files import locked

with locked(Path()):
    print("held", flush=True)
    sys.stdin.readline()
    Path("finished").touch()
"""


def python(code, **options):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
    return subprocess.Popen([sys.executable, "-c", code], env=environment, text=True, stdout=subprocess.PIPE, **options)


@pytest.fixture
def holder():
    """Another process, which holds the lock until it is sent a line."""
    with python(HOLD, stdin=subprocess.PIPE) as process:
        assert process.stdout.readline() == "held\n"
        yield process
        process.kill()


def start_waiter():
    """Ask for the lock on a thread, which notes whether the holder had finished when it got in."""
    saw_finished = []

    def wait():
        with locked(Path()):
            saw_finished.append(Path("finished").exists())

    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    thread.join(0.3)  # its chance to get in too early; a slow machine cannot fail a test by this
    return thread, saw_finished


def test_two_processes_exclude_each_other(holder):
    waiter, saw_finished = start_waiter()
    holder.communicate("\n")
    waiter.join(60)
    assert saw_finished == [True]


def test_a_killed_holder_leaves_the_folder_unlocked(holder):
    waiter, saw_finished = start_waiter()
    assert saw_finished == []
    holder.kill()
    waiter.join(60)
    assert saw_finished == [False]


def test_two_threads_exclude_each_other():
    with locked(Path()):
        waiter, saw_finished = start_waiter()
        Path("finished").touch()
    waiter.join(60)
    assert saw_finished == [True]


def test_an_error_passes_through_the_lock_and_releases_it():
    with pytest.raises(OSError, match="disk full"), locked(Path()):
        raise OSError("disk full")
    waiter, saw_finished = start_waiter()
    waiter.join(60)
    assert saw_finished == [False]


@posix_only
def test_another_user_can_open_the_lock_whatever_the_umask():
    umask = os.umask(0o077)
    try:
        with locked(Path()):
            assert stat.S_IMODE(Path(LOCK_FILE).stat().st_mode) == 0o666
    finally:
        os.umask(umask)


@posix_only
@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
@pytest.mark.filterwarnings("error")
def test_a_file_system_that_cannot_lock_is_still_written(monkeypatch, code):
    def refuse(descriptor, operation):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    with locked(Path()):
        replace_file(Path("report"), b"new")
    assert Path("report").read_bytes() == b"new"


@posix_only
def test_a_folder_that_cannot_be_written_says_so():
    Path("out").mkdir(0o555)
    Path().chmod(0o755)
    code = """
import os
from pathlib import Path
import filelock
from audit.errors import OutputError
from audit.utils.files import locked, replace_file, writing_to

if os.geteuid() == 0:  # root may write anywhere
    os.seteuid(65534)
try:
    with writing_to(Path("out")), locked(Path("out")):
        replace_file(Path("out/report"), b"")
except OutputError as error:
    print(error)
"""
    assert python(code).communicate()[0] == "Cannot write to 'out': Permission denied.\n"


def test_locking_creates_no_folder():
    folder = Path("missing")
    with pytest.raises(OutputError, match="Cannot write to 'missing'"), writing_to(folder), locked(folder):
        pass
    assert not folder.exists()


def test_the_lock_file_is_hidden_and_is_neither_a_run_nor_a_model():
    audit.run(write_spec(table=sound(300)), history="history")
    index = write_index(Path("history"))
    assert listed("history") == ["index.html", "model"]
    assert len(list(read_runs(Path("history/model")))) == len(listed("history/model")) == 1
    assert LOCK_FILE not in index.read_text("utf-8")


def test_filelock_is_imported_only_to_take_a_lock():
    assert python("import sys, audit.utils.files; print('filelock' in sys.modules)").communicate()[0] == "False\n"


def test_staged_files_vanish_when_the_work_fails():
    with pytest.raises(KeyboardInterrupt), staged(Path("out"), {"a": b"1"}) as stage:
        assert (stage / "a").read_bytes() == b"1"
        raise KeyboardInterrupt
    assert list(Path("out").iterdir()) == []


def test_only_old_stages_are_cleared_away():
    old, recent, foreign = (Path(f".unfinished-{ending}") for ending in ("a" * 32, "b" * 32, "thesis"))
    for folder in (old, recent, foreign):
        folder.mkdir()
    for folder in (old, foreign):
        os.utime(folder, (0, 0))
    replace_file(Path("report"), b"")
    assert set(Path().iterdir()) == {recent, foreign, Path("report")}
