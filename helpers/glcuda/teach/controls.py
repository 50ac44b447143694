"""Sliders for a figure."""

import asyncio
import inspect
import math
import threading
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import ipywidgets
from IPython import get_ipython
from IPython.display import clear_output, display
from ipywidgets.widgets.interaction import show_inline_matplotlib_plots

from glcuda.errors import InteropError
from glcuda.topics import Topic


def sliders(draw: Callable[..., object], **ranges: tuple[float, ...]) -> None:
    """Show a slider for each of a function's parameters, and call it whenever one has moved.

    Parameters
    ----------
    draw : callable
        It prints or shows something, always on the thread that called `sliders`. A slider starts
        at its parameter's default, or else at its lowest value.
    **ranges : tuple
        For each parameter, (lowest, highest) or (lowest, highest, step). The slider gives integers
        if these and the default are all integers, and otherwise floats.

    Raises
    ------
    KeyError
        If `draw` has no such parameter.
    InteropError
        If a range is not valid, or does not contain the default.
    """
    parameters, output = inspect.signature(draw).parameters, ipywidgets.Output()
    controls = {name: _slider(parameters[name], limits) for name, limits in ranges.items()}

    def draw_once() -> None:
        draw(**{name: control.value for name, control in controls.items()})
        show_inline_matplotlib_plots()

    @on_this_thread
    def redraw(change: object) -> None:
        with output:
            clear_output(wait=True)
            draw_once()

    for control in controls.values():
        control.observe(redraw, "value")
    # A slider lives in the kernel, so a notebook that is opened again shows an error in its place.
    print("If you see no slider below, run this cell in JupyterLab.")
    display(ipywidgets.VBox(list(controls.values())))
    show_inline_matplotlib_plots()  # Earlier plots belong to the cell.
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel and kernel.get_parent().get("content", {}).get("allow_stdin"):
        redraw(None)
    else:  # Nobody is there. nbclient would answer the Output widget, and can hang when it does.
        draw_once()
    display(output)


def on_this_thread(callback: Callable[[Any], None]) -> Callable[[Any], None]:
    """Make a widget's callback run on this thread, where the OpenGL context is current.

    ipykernel 7.0 to 7.3 handle a widget's messages on another thread if JupyterLab asks them to.
    """
    try:
        loop, thread = asyncio.get_running_loop(), threading.current_thread()
    except RuntimeError:  # Without an event loop, there is no kernel.
        return callback

    async def run(change: Any) -> None:
        callback(change)

    def forward(change: Any) -> None:
        if threading.current_thread() is thread:
            callback(change)
        else:  # Wait, because JupyterLab drops output that comes after its message was handled.
            asyncio.run_coroutine_threadsafe(run(change), loop).result()

    return forward


def _slider(parameter: inspect.Parameter, limits: tuple[float, ...]) -> ipywidgets.ValueWidget:
    name, default = parameter.name, parameter.default
    first = limits[:1] if default is parameter.empty or default is None else [default]
    numbers = [each.item() if hasattr(each, "item") else each for each in (*first, *limits)]
    if (
        len(limits) not in (2, 3)
        or not all(isinstance(each, int | float) and math.isfinite(each) for each in numbers)
        or numbers[1] > numbers[2]
        or min(numbers[3:], default=1) <= 0
    ):
        raise InteropError(
            f"No slider can be made from {name}={limits} for the parameter `{parameter}`.",
            rule="A slider's range and its parameter's default are finite numbers.",
            fix="Give (lowest, highest), or (lowest, highest, step) with a step above 0.",
            topic=Topic.SET_UP,
        )
    whole = all(isinstance(each, int) for each in numbers)
    value, lowest, highest, *steps = numbers
    hundredth = 10.0 ** math.floor(math.log10(highest - lowest or 1) - 2)
    step = steps[0] if steps else 1 if whole else hundredth
    if not lowest - step / 1000 <= value <= highest + step / 1000:  # Allow for rounding.
        raise InteropError(
            f"The default {name}={value} is outside its slider's range, {lowest} to {highest}.",
            rule="A slider starts at its parameter's default.",
            fix=f"Change the default, or give {name}={min(value, lowest), max(value, highest)}.",
            topic=Topic.SET_UP,
        )
    exponents = [Decimal(f"{each:.6g}").as_tuple().exponent for each in (value, lowest, step)]
    return (ipywidgets.IntSlider if whole else ipywidgets.FloatSlider)(
        value,
        min=lowest,
        max=highest,
        step=step,
        readout_format="d" if whole else f".{-int(min(-2, *exponents))}f",
        description=name.replace("_", " "),
        style={"description_width": "initial"},
        continuous_update=False,  # a figure takes longer to draw than a slider takes to move
    )
