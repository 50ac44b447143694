"""Hears the page while a cell runs. The kernel itself reads no widget's message until it ends."""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import zmq
from IPython import get_ipython

#: For each comm's id, the function that takes its messages. It may be called on any thread.
receivers: dict[str, Callable[[dict[str, Any]], None]] = {}


@cache
def listen() -> Callable[[], None]:
    """Take our messages from the kernel's socket. The result has to be called now and then."""
    shell = get_ipython()
    kernel, stream, is_busy = shell.kernel, shell.kernel.shell_stream, threading.Event()
    session, dispatch = kernel.session, stream._recv_callback
    if kernel.get_parent().get("msg_type") == "execute_request":
        is_busy.set()
    shell.events.register("pre_run_cell", lambda _: is_busy.set())
    shell.events.register("post_run_cell", lambda _: is_busy.clear())

    def receive(parts: list[Any]) -> Any:
        _, signed = session.feed_identities(parts, copy=False)
        content = signed[4].bytes
        if not (b'"custom"' in content and any(key.encode() in content for key in [*receivers])):
            return dispatch(parts)
        message = session.deserialize(signed, copy=False)  # This checks the signature.
        receiver = receivers.get(message["content"].get("comm_id"))
        if not receiver:
            session.digest_history.discard(signed[0].bytes)
            return dispatch(parts)
        receiver(message["content"]["data"]["content"])
        # The page keeps a message until it hears "idle", and shows the last state that it heard.
        session.send(kernel.iopub_socket, "status", {"execution_state": "idle"}, message)
        if is_busy.is_set():
            session.send(kernel.iopub_socket, "status", {"execution_state": "busy"})
        return None

    def read_socket() -> None:
        if is_busy.is_set() and threading.current_thread() is threading.main_thread():
            stream.flush(zmq.POLLIN)

    stream._recv_callback = receive
    # From version 7 on, ipykernel has a thread that reads the socket.
    return (lambda: None) if getattr(kernel, "shell_channel_thread", None) else read_socket
