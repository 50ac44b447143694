"""The child process's part of a check: run an answer on one case, and keep the evidence."""

import reprlib
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from OpenGL import GL

import glcuda
from glcuda import backend
from glcuda.interop.context import current_owner
from glcuda.interop.depth import release_cached
from glcuda.seam import cp, cudart
from glcuda.sim.undefined import UndefinedResultWarning
from glcuda.teach.arrays import as_layers
from glcuda.teach.exercises import rules
from glcuda.teach.exercises.definition import Case, Definition, Wrong
from glcuda.teach.exercises.harness import Harness
from glcuda.teach.exercises.recorder import Record, call_answer, recorder


@dataclass
class Trial:
    definition: Definition
    case: Case
    answer: Any
    harness: Harness
    record: Record
    expected: np.ndarray
    got: np.ndarray | None = None
    error: BaseException | None = None
    #: What a Python answer last returned, in words, or "" if it raised.
    returned: str = ""
    undefined: str = ""  # The simulator's warning about a result that a GPU does not promise.
    #: The broken rules that matter only if the result is right.
    broken: list[Wrong] = field(default_factory=list)
    changed_input: bool = False
    is_clean: bool = False  # Whether this process can judge another answer.

    def gives(self, result: Any) -> bool:
        got, result = self.got, np.asarray(result)
        if got is None or got.dtype.kind not in "biuf" or got.ndim > 4:
            return False
        return as_layers(got).shape == as_layers(result).shape and np.allclose(
            np.float64(got).ravel(), result.ravel(), 0, self.definition.tolerance, equal_nan=True
        )

    @property
    def is_right(self) -> bool:
        return not (self.error or self.undefined or self.broken) and self.gives(self.expected)


def attempt(definition: Definition, case: Case, answer: Any, **options: bool) -> Trial:
    """Without guard bands, the simulator stops a kernel at its first access outside an array."""
    owner = current_owner()
    _reset_state()
    expected = np.asarray(definition.expected(case))
    recorder().start(definition.run)
    harness = Harness(recorder(), **{"guard_bands": backend.choice().name == "gpu"} | options)
    trial = Trial(definition, case, answer, harness, harness.record, expected)
    with warnings.catch_warnings(record=True) as caught:
        try:
            _run(trial)
        except (Exception, SystemExit) as error:
            trial.error = error
    for warning in caught:
        if issubclass(warning.category, UndefinedResultWarning):
            trial.undefined = str(warning.message)
        else:
            print(f"{warning.category.__name__}: {warning.message}")
    with suppress(Exception):  # After a fault on the GPU, every CUDA call fails.
        harness.unmap()
        if not trial.record.mapped:
            harness.objects.close()
            release_cached(owner)
            glcuda.check(cudart.cudaDeviceSynchronize())
            trial.is_clean = not trial.record.registered
    if definition.on_device:
        harness.require(rules.stayed_on_device)
    harness.require(rules.released)
    for requirement in () if trial.error else harness.requirements:
        try:
            requirement()
        except Wrong as wrong:
            trial.broken.append(wrong)
    return trial


def _run(trial: Trial) -> None:
    definition, answer = trial.definition, trial.answer
    if definition.kernel and isinstance(answer, str):
        answer = cp.RawKernel(answer, definition.kernel)
    elif not definition.kernel and callable(answer):
        answer = _observed(answer, trial)
    got = definition.run(answer, trial.case, trial.harness)
    _after_answer(trial)
    glcuda.check(cudart.cudaDeviceSynchronize())
    trial.got = None if got is None else cp.asnumpy(got)
    trial.changed_input = trial.harness.has_changed_input()
    if trial.harness.has_overrun():
        trial.broken.append(Wrong("out_of_bounds", "Your code wrote outside an array."))


def _observed(function: Callable[..., Any], trial: Trial) -> Callable[..., Any]:
    def answer(*args: Any, **keywords: Any) -> Any:
        _after_answer(trial)  # for its last call, if that raised an error which the check expected
        if torch := sys.modules.get("torch"):
            trial.harness.watch(torch, "tensor", "as_tensor", "asarray", "from_numpy")
            trial.harness.watch(torch.Tensor, "cpu", "numpy", "tolist", "to", "cuda")
        trial.returned = ""
        result = call_answer(function, *args, **keywords)
        is_plain = isinstance(result, tuple | list | int | float | None)
        trial.returned = f"`{reprlib.repr(result) if is_plain else type(result).__name__}`"
        _after_answer(trial)
        return result

    return answer


def _after_answer(trial: Trial) -> None:
    if trial.record:
        rules.unmapped(trial.record, "returned" if trial.returned else "had raised an error")
        rules.waited_before_destroying(trial.record)


def _reset_state() -> None:
    """Keep what one answer bound or switched from helping or harming the next."""
    for target in (GL.GL_PIXEL_PACK_BUFFER, GL.GL_PIXEL_UNPACK_BUFFER, GL.GL_ARRAY_BUFFER):
        GL.glBindBuffer(target, 0)
    for side in ("PACK", "UNPACK"):
        GL.glPixelStorei(getattr(GL, f"GL_{side}_ALIGNMENT"), 4)
        for setting in ("ROW_LENGTH", "IMAGE_HEIGHT", "SKIP_PIXELS", "SKIP_ROWS", "SKIP_IMAGES"):
            GL.glPixelStorei(getattr(GL, f"GL_{side}_{setting}"), 0)
    for switch in (GL.GL_BLEND, GL.GL_CULL_FACE, GL.GL_DEPTH_TEST, GL.GL_SCISSOR_TEST):
        GL.glDisable(switch)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
    GL.glActiveTexture(GL.GL_TEXTURE0)
    GL.glBindTextures(0, 32, None)
    GL.glUseProgram(0)
    GL.glDepthFunc(GL.GL_LESS)
    GL.glDepthMask(True)
    cp.cuda.Stream.null.use()
    cudart.cudaGetLastError()
