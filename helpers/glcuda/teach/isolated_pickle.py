"""Pickles a notebook's function for another process, and names any object that cannot be copied."""

import ast
import contextlib
import functools
import inspect
import io
import marshal
import numbers
import operator
import textwrap
from collections.abc import Iterator, Sequence
from importlib import import_module
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from glcuda import seam
from glcuda.errors import InteropError
from glcuda.interop.context import Context, context
from glcuda.interop.mapping import Mapping
from glcuda.interop.samplers import Surface, Texture
from glcuda.interop.share import Shared
from glcuda.interop.views import View
from glcuda.topics import Topic

A_NAME = "the name of an OpenGL object"
# A name from glGen* is a plain integer, so it can be recognised only by the parameter that it is
# passed to. PyOpenGL, cuda.bindings and glcuda use these parameter names for OpenGL names.
NAME_PARAMETERS = {
    *("array", "buffer", "framebuffer", "program", "renderbuffer", "texture", "vaobj"),
    *("image", "gl_id", "name", "colour"),
}
LAST_DEFAULT_STREAM = 2  # The handles 0, 1 and 2 mean the same in every process.
_NVCOMP = "nvidia.nvcomp"
LIBRARIES = ("OpenGL", "cuda", "glcuda")


class NotebookObjectError(InteropError):
    """A function refers to something that exists only in the notebook's own contexts."""


def dumps(value: Any, for_other_back_end: bool = False) -> bytes:
    file = io.BytesIO()
    _Pickler(file, for_other_back_end).dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: io.BytesIO, for_other_back_end: bool) -> None:
        super().__init__(file)
        self.for_other_back_end = for_other_back_end
        self.functions: list[FunctionType] = []
        self.latest: Any = None

    def dump(self, value: Any) -> None:
        try:
            super().dump(value)
        except NotebookObjectError:
            raise
        except Exception as error:
            raise self._pickling_error() from error

    def reducer_override(self, value: Any) -> Any:
        self.latest = value
        module = str(type(value).__module__)
        if isinstance(value, seam.cp.cuda.Stream) and value.ptr > LAST_DEFAULT_STREAM:
            raise self._pickling_error()  # In the child, its handle may be another stream's.
        if self.for_other_back_end and (recipe := _by_the_seam(value)):
            return recipe
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)  # cloudpickle would drop the file name.
        if isinstance(value, FunctionType) and value.__module__ == "__main__":
            self.functions.append(value)
            for variable in _gl_names_used(value):
                raise _variable_error(value, variable, A_NAME)
        elif module.startswith("OpenGL.") and callable(value) and not isinstance(value, type):
            # PyOpenGL's functions hold pointers, so pickle only their names.
            return _gl_function, (value.__name__,)
        elif isinstance(value, Context):
            return context, ()
        elif isinstance(value, Shared | Mapping | View | Texture | Surface):
            raise self._pickling_error()
        return super().reducer_override(value)

    def _pickling_error(self) -> NotebookObjectError:
        kind = A_NAME if isinstance(self.latest, int) else f"a {type(self.latest).__name__}"
        for function in self.functions:
            for variable, value in _outer_variables(function).items():
                if value is self.latest:
                    return _variable_error(function, variable, kind)
        return _error(f"The function or its arguments hold {kind}, which cannot be copied.")


def _by_the_seam(value: Any) -> tuple[Any, ...] | None:
    """How a process on another back end makes its own form of an object of `cp` or `cudart`."""
    if isinstance(value, seam.cp.ndarray):
        return _call, ("cp.asarray", value.get())
    if isinstance(value, seam.cp.RawKernel):
        return _call, ("cp.RawKernel", value.code, value.name, value.options)
    if isinstance(value, seam.cp.RawModule):
        return _module, (value.code, value.options, value.name_expressions)
    home = getattr(
        value, "__name__" if inspect.ismodule(value) else "__module__", type(value).__module__
    )
    if str(home).startswith(_NVCOMP):
        is_choice = hasattr(type(value), "__members__")  # such as BitstreamKind.RAW
        path = f"{type(value).__name__}.{value.name}" if is_choice else value.__name__
        return _from_nvcomp, ("" if inspect.ismodule(value) else path,)
    for short, module in (("cp", seam.cp), ("cudart", seam.cudart)):
        if inspect.ismodule(value) and f"{home}.".startswith(f"{module.__name__}."):
            return _look_up, (short + value.__name__.removeprefix(module.__name__),)
        # What such a module only imports, such as ctypes, is the same on both back ends.
        if callable(value) and str(home).startswith(module.__name__.partition(".")[0]):
            for name in (name for name, each in vars(module).items() if each is value):
                return _look_up, (f"{short}.{name}",)
    return None


def _look_up(path: str) -> Any:
    return operator.attrgetter(path)(seam)


def _from_nvcomp(path: str) -> Any:
    module = import_module(_NVCOMP)
    return operator.attrgetter(path)(module) if path else module


def _call(path: str, *arguments: Any) -> Any:
    return _look_up(path)(*arguments)


def _module(code: str, options: tuple[str, ...], names: Any) -> Any:
    return seam.cp.RawModule(code=code, options=options, name_expressions=names)


def _gl_function(name: str) -> Any:
    from OpenGL import GL

    return getattr(GL, name)


def _outer_variables(function: FunctionType) -> dict[str, Any]:
    names = set(_names_in(function.__code__))
    found = {name: value for name, value in function.__globals__.items() if name in names}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # It is not assigned yet.
            found[name] = cell.cell_contents
    return found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _gl_names_used(function: FunctionType) -> Iterator[str]:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, SyntaxError):
        return
    local = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    local |= {
        node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    }
    outer = {n: v for n, v in _outer_variables(function).items() if n not in local}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        for parameter, argument in zip(_parameters(call.func, outer), call.args, strict=False):
            value = outer.get(ast.unparse(argument))
            if parameter in NAME_PARAMETERS and isinstance(value, numbers.Integral) and value:
                yield ast.unparse(argument)


def _parameters(called: ast.expr, variables: dict[str, Any]) -> Sequence[str]:
    """The parameter names of a called function, if it belongs to one of the LIBRARIES."""
    first, *attributes = ast.unparse(called).split(".")
    try:
        function = functools.reduce(getattr, attributes, variables[first])
        if function.__module__.partition(".")[0] not in LIBRARIES:
            return ()
        # PyOpenGL keeps the C function's parameters in `argNames`.
        wrapped = getattr(function, "baseFunction", function)
        return getattr(wrapped, "argNames", None) or list(inspect.signature(function).parameters)
    except (KeyError, AttributeError, TypeError, ValueError):
        return ()


def _variable_error(function: FunctionType, variable: str, kind: str) -> NotebookObjectError:
    return _error(f"`{function.__name__}` uses the notebook's `{variable}`, which is {kind}.")


def _error(what: str) -> NotebookObjectError:
    return NotebookObjectError(
        what,
        rule="The function runs in another process, where the notebook's OpenGL objects, shared "
        "resources and open files do not exist.",
        fix="Use the function's parameters, or make the object inside the function.",
        topic=Topic.SET_UP,
    )
