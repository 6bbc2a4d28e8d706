"""Run a function in a process of low priority, so that it takes neither time nor memory from the cameras."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gaitcore.base.errors import GaitError
from gaitcore.base.limits import LimitError

# A nice value. It gets about a tenth of a core that a camera wants too, and so still ends on a busy box.
PRIORITY = 10


class Child:
    """Starts `function(*arguments)` at once. The process ends with its parent, however that ends."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._job = function, arguments
        environment = {key: value for key, value in os.environ.items() if not key.startswith("GAITCORE_")}
        # In a session of its own it would get a share of the CPU as large as the whole service's.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            process_group=0,
        )
        with suppress(OSError):
            priority = os.getpriority(os.PRIO_PROCESS, 0) + PRIORITY
            os.setpriority(os.PRIO_PROCESS, self._process.pid, priority)

    def result(self, timeout_s: float | None = None) -> Any:
        """Wait for the function's result. Raises its GaitError, or one if it runs out of time or dies."""
        process, late = self._process, threading.Event()
        assert process.stdin and process.stdout

        def give_up() -> None:
            late.set()
            self.kill()

        timer = threading.Timer(timeout_s or threading.TIMEOUT_MAX, give_up)
        timer.daemon = True
        timer.start()
        output = b""
        with suppress(BrokenPipeError), process:
            pickle.dump(self._job, process.stdin)
            process.stdin.flush()
            output = process.stdout.read()
            process.wait()
        timer.cancel()
        if process.wait() and late.is_set():
            raise LimitError(f"it took more than {timeout_s:g} s; give less at a time")
        if process.returncode:
            raise GaitError(f"its process ended with status {process.returncode}; see the log")
        result, error = pickle.loads(output)
        if error:
            raise GaitError(error)
        return result

    def kill(self) -> None:
        self._process.kill()


def main() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not mix with the result
    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    answer: tuple[Any, str | None]
    try:
        answer = function(*arguments), None
    except GaitError as error:
        answer = None, str(error)
    except MemoryError:
        answer = None, "it needs too much memory; give less at a time"
    with output:
        pickle.dump(answer, output)
    os._exit(0)


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)
