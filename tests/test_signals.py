import signal
import subprocess
import sys

import pytest

# Sends the signal just as Python has taken its import lock for the nth time.
IMPORT_WITH_A_SIGNAL = """
import os, signal, sys, threading, time
from gitpolytree.signals import raise_on_stop

number, countdown = int(sys.argv[1]), int(sys.argv[2])
signal.signal(number, signal.SIG_DFL)
raise_on_stop()

def watch(frame, event, function):
    global countdown
    if event == "c_return" and function.__name__ == "acquire_lock":
        countdown -= 1
        if countdown == 0:
            os.kill(os.getpid(), number)

try:
    sys.setprofile(watch)
    import colorsys, bisect, quopri
    time.sleep(3)
except KeyboardInterrupt:
    print("interrupted")

thread = threading.Thread(target=__import__, args=["netrc"], daemon=True)
thread.start()
thread.join(5)
print("stuck" if thread.is_alive() else "imported")
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("nth", range(1, 7))
def test_a_signal_during_an_import_is_neither_lost_nor_blocks_later_imports(number, nth):
    argv = [sys.executable, "-c", IMPORT_WITH_A_SIGNAL, str(number.value), str(nth)]
    result = subprocess.run(argv, capture_output=True, text=True, timeout=30, check=True)
    assert result.stdout.split() == ["interrupted", "imported"]
