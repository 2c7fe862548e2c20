"""Cancellable tasks, lending, and how idle threads wait."""

import itertools
import os
import subprocess
import sys
import threading

import pytest
from helpers import wait_until

from flipq.rl import jobs
from flipq.rl.support.threads import Lender, Task, for_each


def until_cancelled():
    while True:
        jobs.check()


def test_cancelling_a_task_cancels_those_that_it_started():
    inner = []
    outer = Task(lambda: inner.append(Task(until_cancelled)) or until_cancelled())
    wait_until(lambda: inner)
    outer.cancel()
    for task in (outer, *inner):
        with pytest.raises(jobs.Cancelled):
            task.result()


def test_the_first_failure_stops_the_other_threads():
    with pytest.raises(ZeroDivisionError):
        list(for_each([1, 0], lambda item: 1 / item and until_cancelled(), threads=2))


@pytest.mark.parametrize("threads", [1, 2])
def test_results_come_in_the_items_order(threads):
    second_is_done = threading.Event()

    def work(item):
        if item == 2:
            second_is_done.set()
        elif item == 0 and threads > 1:
            second_is_done.wait(60)
        return -item

    assert list(for_each(range(3), work, threads)) == [0, -1, -2]


def test_a_lender_makes_an_item_only_when_all_are_out():
    lender = Lender(itertools.count().__next__)
    with lender.borrow() as first, lender.borrow() as second:
        assert (first, second) == (0, 1)
    with lender.borrow() as again:
        assert (again, lender.items) == (0, [0, 1])


@pytest.mark.parametrize(
    "full", [{"limit": 1}, {"copy": lambda first: None}], ids=["limit", "no copy"]
)
def test_threads_wait_for_an_item_in_turn_and_can_be_cancelled(full):
    lender, order, tasks = Lender(threading.Lock, **full), [], []

    def use(number):
        with lender.borrow():
            order.append(number)

    with lender.borrow():
        for number in range(4):
            tasks.append(Task(lambda number=number: use(number)))
            wait_until(lambda: len(lender._line) == len(tasks))
        tasks[1].cancel()
        tasks[1].wait()
    for task in tasks:
        task.wait()
    assert (order, len(lender.items)) == ([0, 2, 3], 1)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads GNU OpenMP's report")
@pytest.mark.parametrize(("policy", "brief"), [({}, True), ({"OMP_WAIT_POLICY": "ACTIVE"}, False)])
def test_waiting_threads_spin_briefly_unless_the_user_has_chosen(policy, brief):
    inherited = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    environment = inherited | policy | {"OMP_DISPLAY_ENV": "VERBOSE"}
    program = [sys.executable, "-c", "import flipq.rl, torch, os; os._exit(0)"]
    report = subprocess.run(program, env=environment, capture_output=True, text=True).stderr
    spins = int(report.split("GOMP_SPINCOUNT = '")[1].split("'")[0])
    assert (spins < 30_000) == brief
