"""Threads change neither answers nor errors."""

import threading

import pytest

from audit.utils.threads import run_all, thread_map


@pytest.mark.parametrize("rows", [10, 10**6])
def test_answers_keep_their_order_and_errors_reach_the_caller(rows):
    assert thread_map(lambda number: -number, range(50), rows) == list(range(0, -50, -1))
    assert run_all({"b": lambda: 1, "a": lambda: 2}, rows) == {"b": 1, "a": 2}
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda number: 1 / number, [1, 0], rows)


@pytest.mark.parametrize(("rows", "on_caller"), [(10, True), (10**6, False)])
def test_only_long_columns_get_threads(rows, on_caller):
    (thread,) = thread_map(lambda _: threading.current_thread(), [0], rows)
    assert (thread is threading.current_thread()) == on_caller
