import subprocess
import sys

import pytest

SCRIPT = """
import os, signal, time
from clutter_perception.interrupts import children_ignoring_interrupts, run_interruptibly

def hit(number=signal.SIGINT):
    signal.raise_signal(number)
    time.sleep(30)

def in_an_import():
    try:
        hit()
    except BaseException as error:
        raise ImportError from error

class InADestructor:
    __del__ = lambda self: hit()

def while_tidying():
    try:
        hit(signal.SIGTERM)
    finally:
        print("tidied")

def with_a_child():
    import subprocess, sys
    with children_ignoring_interrupts():
        child = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    time.sleep(0.2)
    child.send_signal(signal.SIGINT)
    child.communicate(b"\\n")
    hit()

signal.signal(signal.SIGINT, signal.default_int_handler)
run_interruptibly({})
"""


@pytest.mark.parametrize("moment", ["hit", "in_an_import", "InADestructor", "while_tidying", "with_a_child"])
def test_an_interrupt_ends_in_one_word(moment):
    done = subprocess.run([sys.executable, "-c", SCRIPT.format(moment)], capture_output=True, text=True)
    assert (done.returncode, done.stderr, done.stdout) == (1, "Aborted!\n", "tidied\n" * (moment == "while_tidying"))


@pytest.mark.parametrize("module", ["__main__", "ros.detector_node", "ros.replay_node"])
def test_nothing_slow_is_imported_before_interrupts_are_handled(module):
    script = f"import sys, clutter_perception.{module}; print(*{{'click', 'numpy', 'rclpy'}} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
