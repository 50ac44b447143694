"""The program that `isolated.Child` starts: it makes a context, then answers calls."""

import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle

import glcuda
from glcuda import backend, system

# An idle child exits after this many seconds to free its GPU memory. The next check starts another.
IDLE_LIMIT = 600.0


def describe(error: BaseException) -> dict[str, Any]:
    """Return the error and its traceback in a form that can always be pickled."""
    system.crash_if_access_violation(error)
    frames = [(f.filename, f.lineno, f.name) for f in traceback.extract_tb(error.__traceback__)]
    text = str(error)
    try:
        intact = str(pickle.loads(cloudpickle.dumps(error))) == text
    except Exception:
        intact = False
    if not intact:
        # Some errors cannot be pickled. For example, PyOpenGL's errors hold pointers.
        error = type(type(error).__name__, (RuntimeError,), {})(text)
    return {"error": error, "_frames": frames}


def answer(request: bytes) -> bytes:
    try:
        function, args = pickle.loads(request)
        return cloudpickle.dumps({"value": function(*args)})
    except BaseException as error:
        return cloudpickle.dumps(describe(error))
    finally:
        system.flush_c_output()  # A kernel's printf is buffered by C.


def obey(control: Connection) -> None:
    """Pass on the parent's interrupts. End with the parent, even in an endless kernel."""
    with suppress(EOFError, OSError):
        while control.recv_bytes():
            system.interrupt_main_thread()
    os._exit(1)


def main(connection: Connection, control: Connection, headless: bool) -> None:
    system.prepare_to_crash()
    threading.Thread(target=obey, args=[control], daemon=True).start()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # The parent may have ignored it.
    # The parent has printed the banner. This call stops the child from printing it again.
    backend.banner()
    from glcuda import seam

    seam.take_real_names()  # An answer may import CuPy or nvCOMP itself.
    if headless:
        glcuda.context()
    connection.send({"value": "ready"})
    while connection.poll(IDLE_LIMIT):
        connection.send_bytes(answer(connection.recv_bytes()))


if __name__ == "__main__":
    calls, control = (system.inherited_connection(int(word)) for word in sys.argv[1:3])
    main(calls, control, sys.argv[3] == "True")
