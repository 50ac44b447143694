"""Run a notebook from top to bottom, in a kernel of the running Python."""

import asyncio
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from glcuda import system
from glcuda.cli.files import scratch_folder

CELL_TIMEOUT_SECONDS = 300


class LessonFailed(Exception):
    """A cell raised, ran too long or crashed the kernel. The message shows the cell."""


class _WidgetlessClient(NotebookClient):
    """Stores a widget's output as ordinary cell output, to match what nbval does."""

    def on_comm_open_jupyter_widget(self, msg: dict[str, Any]) -> None:
        pass

    def clear_output(self, outs: list[NotebookNode], msg: dict[str, Any], cell_index: int) -> None:
        pass

    def set_widgets_metadata(self) -> None:
        pass


def build_font_cache() -> None:
    """Matplotlib's first start prints a notice, which must not appear in a cell's output."""
    import_module("matplotlib.font_manager")


def execute(
    notebook: NotebookNode,
    after_cell: Callable[..., None] | None = None,
    stop: threading.Event | None = None,
) -> None:
    """Fill in the notebook's outputs. It runs in an empty folder, so it needs no local files.

    Another thread can set `stop` to kill the kernel, which Ctrl-C does not reach.
    """
    started: list[NotebookNode] = []
    with scratch_folder() as folder:
        # Kernels that start together would race for TCP ports, but Windows offers nothing else.
        address = {} if system.WINDOWS else {"transport": "ipc", "ip": f"{folder}/.kernel"}
        manager = AsyncKernelManager(
            # With no folders to search, "python3" can only be this interpreter.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
            kernel_name="python3",
            connection_file=str(folder / ".kernel.json"),
            **address,
        )
        client = _WidgetlessClient(
            notebook,
            km=manager,
            timeout=CELL_TIMEOUT_SECONDS,
            record_timing=False,
            on_cell_execute=lambda cell, cell_index: started.append(cell),
            on_cell_executed=after_cell,
        )

        async def run() -> None:
            running = asyncio.create_task(client.async_execute(cwd=str(folder), cleanup_kc=True))
            while not running.done():
                if stop and stop.is_set() and started and manager.provisioner:
                    await manager.provisioner.kill()
                await asyncio.wait([running], timeout=0.2)
            running.result()

        try:
            run_sync(run)()
        except CellExecutionError as error:
            raise LessonFailed(f"code cell {len(started)} raised an error. {error}") from None
        except (CellTimeoutError, DeadKernelError) as error:
            cause = str(error).splitlines()[0]
            raise LessonFailed(f"code cell {len(started)}: {cause}\n{started[-1].source}") from None
