"""Every array that glcuda returns, lends or fills, with every library, on every stream.

A slow kernel delays one side of each hand-over, so that a missing order gives a wrong frame. The
simulator runs all work at once, but warns of a write that a GPU would not have ordered.
"""

import gc
import sys
from contextlib import ExitStack, nullcontext
from functools import cached_property
from importlib import import_module

import numpy as np
import pytest
from OpenGL import GL

import glcuda
from glcuda import InteropError, cp
from glcuda.teach.objects import make_buffer, make_texture, read_buffer, read_texture
from support import require

pytestmark = [pytest.mark.filterwarnings("error::RuntimeWarning")]
SHAPE, FRAMES = (16, 16, 1), [frame / 8 for frame in range(1, 7)]
KERNELS = cp.RawModule(
    code=r"""
extern "C" {
__device__ void wait(long long ticks) {
    for (long long start = clock64(); clock64() - start < ticks;) {}
}
__global__ void delay(long long ticks) { wait(ticks); }
__global__ void fill(float* to, float value, long long ticks) {
    wait(ticks);
    to[threadIdx.x] = value;
}
__global__ void look(float* to, const float* from, long long ticks) {
    wait(ticks);
    *to = from[threadIdx.x];
}
__global__ void fill_surface(cudaSurfaceObject_t to, float value, long long ticks) {
    wait(ticks);
    surf2Dwrite(value, to, 4 * (threadIdx.x % 16), threadIdx.x / 16);
}
__global__ void look_texture(float* to, cudaTextureObject_t from, long long ticks) {
    wait(ticks);
    *to = tex2D<float>(from, 0.5f, 0.5f);
}
}"""
)


class CuPy:
    """A library's side: `filled` and `look` queue their work after `ticks` of delay."""

    def __init__(self, stream, on_gpu):
        self.stream, self.on_gpu = stream, on_gpu

    @cached_property
    def side(self):
        return cp.cuda.Stream(non_blocking=True)

    def current(self):
        streams = {"per-thread": cp.cuda.Stream.ptds, "side": self.side}
        return streams.get(self.stream, nullcontext())

    def launch(self, kernel, threads, *arguments):
        named = {"stream": self.side} if self.stream == "stream=" else {}
        with self.current():
            KERNELS.get_function(kernel)((1,), (threads,), arguments, **named)

    def adopt(self, array):
        return array

    def filled(self, value, ticks, array=None):
        array = cp.empty(SHAPE, "float32") if array is None else array
        self.launch("fill", 256, array, np.float32(value), ticks)
        return array

    def look(self, array, ticks, kernel="look"):
        self.launch(kernel, 1, seen := cp.empty((), "float32"), array, ticks)
        return seen


class PyTorch(CuPy):
    @cached_property
    def torch(self):
        return require("torch")

    @cached_property
    def side(self):
        return self.torch.cuda.Stream() if self.on_gpu else None

    def current(self):
        is_side = self.on_gpu and self.stream == "side"
        return self.torch.cuda.stream(self.side) if is_side else nullcontext()

    def adopt(self, array):
        with self.current():
            return self.torch.from_dlpack(array)

    def filled(self, value, ticks, array=None):
        with self.current():
            if array is None:
                array = self.torch.empty(SHAPE, device="cuda" if self.on_gpu else "cpu")
            if ticks:
                self.torch.cuda._sleep(ticks)
            return array.fill_(value)

    def look(self, array, ticks):
        with self.current():
            if ticks:
                self.torch.cuda._sleep(ticks)
            return array.max()


class Jax(CuPy):
    """JAX has one stream of its own, and its arrays cannot be changed."""

    @cached_property
    def jax(self):
        return require("jax")

    @cached_property
    def slowly(self):
        def after_a_delay(array, size):
            matrix = self.jax.numpy.full((size, size), 1 / size)
            for _ in range(8):
                matrix = self.jax.numpy.tanh(matrix @ matrix)
            return self.jax.numpy.where(matrix.max() < 2, array, -1)

        return self.jax.jit(after_a_delay, static_argnums=1)

    def adopt(self, array):
        return self.jax.numpy.from_dlpack(array)

    def filled(self, value, ticks):
        return self.slowly(np.full(SHAPE, value, "float32"), 6000 if ticks else 1)

    def look(self, array, ticks):
        return self.slowly(array, 6000 if ticks else 1).max()


class Scene:
    """OpenGL's side. `ticks` delays glcuda's work, and `their_ticks` the library's."""

    def __init__(self, library, ticks, their_ticks, cleanup):
        self.library, self.ticks, self.their_ticks = library, ticks, their_ticks
        self.texture, self.buffer = make_texture(SHAPE, GL.GL_R32F), make_buffer(1024)
        self.depth = make_texture(SHAPE, GL.GL_DEPTH_COMPONENT32F)
        self.shared = [
            cleanup.enter_context(glcuda.share_texture(self.texture)),
            cleanup.enter_context(glcuda.share_buffer(self.buffer)),
            cleanup.enter_context(glcuda.share_depth(self.depth)),
        ]

    def draw(self, value):
        pixel = np.float32([value])
        GL.glClearTexImage(self.texture, 0, GL.GL_RED, GL.GL_FLOAT, pixel)
        GL.glClearTexImage(self.depth, 0, GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT, pixel)
        GL.glClearNamedBufferData(self.buffer, GL.GL_R32F, GL.GL_RED, GL.GL_FLOAT, pixel)

    def map(self):
        self.delay()
        return glcuda.map_all(*self.shared)

    def delay(self):
        KERNELS.get_function("delay")((1,), (1,), (self.ticks,))


def returned(read):
    def frame(scene, value):
        scene.draw(value)
        with scene.map() as views:
            scene.delay()
            theirs = scene.library.adopt(read(*views))
        seen = scene.library.look(theirs, scene.their_ticks)
        del theirs
        cp.full(SHAPE, -1, "float32")  # The pool would like to use the same block for this.
        return seen

    return frame


def filled(read):
    def frame(scene, value):
        scene.draw(value)
        out = scene.library.filled(-1, scene.their_ticks)
        with scene.map() as views:
            scene.delay()
            read(*views, out=out)
        return scene.library.look(out, 0)

    return frame


def given(write):
    def frame(scene, value):
        array = scene.library.filled(value, scene.their_ticks)
        with scene.map() as (image, _, _):
            scene.delay()
            getattr(image, write)(array)
            del array
            scene.library.filled(-1, 0)  # Its allocator would like to use the same block for this.
        return read_texture(scene.texture).min()

    return frame


def given_to_buffer(scene, value):
    array = scene.library.filled(value, scene.their_ticks)
    with scene.map() as (_, buffer, _):
        scene.delay()
        buffer.write(array)
        del array
        scene.library.filled(-1, 0)
    return read_buffer(scene.buffer, "float32").min()


def read_depth(scene, value):
    scene.draw(value)
    scene.delay()
    theirs = scene.library.adopt(glcuda.read_depth(scene.depth))
    return scene.library.look(theirs, scene.their_ticks)


def lent_array_read(scene, value):
    scene.draw(value)
    with scene.map() as (_, buffer, _):
        theirs = scene.library.adopt(buffer.array(SHAPE, "float32"))
        seen = scene.library.look(theirs, scene.their_ticks)
    scene.draw(0)
    GL.glFinish()
    return seen


def lent_array_written(scene, value):
    with scene.map() as (_, buffer, _):
        theirs = scene.library.adopt(buffer.array(SHAPE, "float32"))
        scene.library.filled(value, scene.their_ticks, theirs)
    return read_buffer(scene.buffer, "float32").min()


def lent_surface(scene, value):
    with scene.map() as (image, _, _):
        arguments = image.surface(), np.float32(value), scene.their_ticks
        scene.library.launch("fill_surface", 256, *arguments)
    return read_texture(scene.texture).min()


def lent_surface_then_read(scene, value):
    with scene.map() as (image, _, _):
        arguments = image.surface(), np.float32(value), scene.their_ticks
        scene.library.launch("fill_surface", 256, *arguments)
        return image.read().min()


def lent_texture_after_write(scene, value):
    with scene.map() as (image, _, _):
        texture = image.texture()
        scene.delay()
        image.write(cp.full(SHAPE, value, "float32"))
        seen = scene.library.look(texture, scene.their_ticks, "look_texture")
        image.write(cp.zeros(SHAPE, "float32"))
    return seen


def lent_buffer_texture(scene, value):
    scene.draw(value)
    with scene.map() as (_, buffer, _):
        texture = buffer.texture(SHAPE, "float32")
        seen = scene.library.look(texture, scene.their_ticks, "look_texture")
    scene.draw(0)
    GL.glFinish()
    return seen


READS = {
    "read": lambda image, buffer, depth, **out: image.read(**out),
    "read_image": lambda image, buffer, depth, **out: image.read_image(**out),
    "buffer read": lambda image, buffer, depth, **out: buffer.read(
        **(out or {"shape": SHAPE, "dtype": "float32"})
    ),
    "depth read_image": lambda image, buffer, depth, **out: depth.read_image(**out),
}
ALL, WRITERS = (CuPy, PyTorch, Jax), (CuPy, PyTorch)
ROUTES = {
    **{f"returned by {name}": (returned(read), ALL) for name, read in READS.items()},
    "returned by read_depth": (read_depth, ALL),
    **{f"filled by {name}": (filled(read), WRITERS) for name, read in READS.items()},
    **{f"given to {name}": (given(name), ALL) for name in ("write", "write_image")},
    "given to a buffer": (given_to_buffer, ALL),
    "lent array, read": (lent_array_read, ALL),
    "lent array, written": (lent_array_written, WRITERS),
    "lent surface": (lent_surface, [CuPy]),
    "lent surface, then read": (lent_surface_then_read, [CuPy]),
    "lent texture, after a write": (lent_texture_after_write, [CuPy]),
    "lent buffer texture": (lent_buffer_texture, [CuPy]),
}
#: CuPy's current stream while glcuda works, and the stream of the library's work.
STREAMS = {
    CuPy: [
        *(("default", theirs) for theirs in ("default", "per-thread", "side", "stream=")),
        *(("side", theirs) for theirs in ("default", "stream=")),
    ],
    PyTorch: [
        (ours, theirs)
        for ours in ("default", "per-thread", "side")
        for theirs in ("default", "side")
    ],
    Jax: [(ours, "own") for ours in ("default", "per-thread", "side")],
}
TABLE = [
    pytest.param(frame, library, *streams, id=f"{route}-{library.__name__}-{'-'.join(streams)}")
    for route, (frame, libraries) in ROUTES.items()
    for library in libraries
    for streams in STREAMS[library]
]


@pytest.mark.parametrize(("frame", "library", "ours", "theirs"), TABLE)
def test_every_frame_is_its_own(ctx, frame, library, ours, theirs):
    on_gpu = ctx.backend == "gpu"
    library, slow = library(theirs, on_gpu), 20_000_000 if on_gpu else 0
    for delays in [(slow, 0), (0, slow)] if on_gpu else [(0, 0)]:
        with ExitStack() as cleanup, CuPy(ours, on_gpu).current():
            scene = Scene(library, *delays, cleanup)
            frame(scene, 0)  # Loading a kernel waits for the whole device.
            seen = [frame(scene, value) for value in FRAMES]
            cp.cuda.Device().synchronize()
            assert [float(each) for each in seen] == FRAMES


def test_an_old_driver_waits_on_the_host(ctx, monkeypatch):
    streams = import_module("glcuda.interop.streams")
    monkeypatch.setattr(streams.cudart, "cudaDriverGetVersion", lambda: (0, 12040))
    monkeypatch.setattr(streams.cu, "cuCtxRecordEvent", None)
    calls = streams.fence_calls.__wrapped__(ctx._owner.device)
    monkeypatch.setattr(ctx._owner, "fence", lambda: streams.prepared.run(calls))
    monkeypatch.setattr("glcuda.interop.transfer.fence_calls", lambda device: calls)
    on_gpu = ctx.backend == "gpu"
    for frame in (lent_surface, lent_surface_then_read):
        with ExitStack() as cleanup:
            scene = Scene(CuPy("stream=", on_gpu), 0, 20_000_000 * on_gpu, cleanup)
            assert [float(frame(scene, value)) for value in FRAMES] == FRAMES


USES = {
    CuPy: [
        lambda a: a.get(),
        lambda a: a.sum(),
        lambda a: a + 1,
        lambda a: a.fill(1),
        lambda a: a.__setitem__(0, 1),
        lambda a: cp.zeros(a.shape, a.dtype) + a,
        lambda a: cp.from_dlpack(a),
        str,
    ],
    PyTorch: [
        lambda t: t.fill_(1),
        lambda t: t.__setitem__(0, 1),
        lambda t: t.cpu(),
        lambda t: sys.modules["torch"].cat([t, t]),
    ],
    Jax: [lambda a: a + 1],
}


@pytest.mark.parametrize("collections", [0, 1, 3])
# On the CPU, JAX copies the memory unless it happens to be aligned.
@pytest.mark.parametrize("library", [CuPy, PyTorch, pytest.param(Jax, marks=pytest.mark.gpu)])
def test_what_was_made_from_a_lent_array_ends_with_its_block(ctx, library, collections):
    theirs, buffer = library("default", ctx.backend == "gpu"), make_buffer(np.ones(SHAPE, "f4"))
    with glcuda.share_buffer(buffer) as shared:
        with shared.map() as view:
            whole = theirs.adopt(view.array(SHAPE, "float32"))
            ended, kept = [whole] if library is Jax else [whole, whole[2:, 1]], whole * 2
            for generation in range(collections):  # The arrays are no longer the youngest objects.
                gc.collect(generation)
        for array in ended:
            for use in USES[library]:
                with pytest.raises(RuntimeError, match="deleted" if library is Jax else "unmapped"):
                    use(array)
        with shared.map() as view:
            with pytest.raises(RuntimeError):
                whole + 1  # It stays ended, though a GPU maps the buffer to the same address.
            assert float(theirs.adopt(view.array(SHAPE, "float32")).sum()) == 256
    assert tuple(whole.shape) == SHAPE and float(kept.sum()) == 512


def test_an_ended_array_cannot_be_given_to_a_kernel(ctx):
    with glcuda.share_buffer(buffer := make_buffer(1024)) as shared, shared.map() as view:
        array = view.array(SHAPE, "float32")
    with pytest.raises(AssertionError if ctx.backend == "gpu" else InteropError):
        CuPy("default", False).filled(1, 0, array)
    assert not read_buffer(buffer).any()


@pytest.mark.parametrize("named", [True, False])
def test_no_gradient_comes_from_a_lent_array_after_its_block(ctx, named):
    torch = require("torch")
    weight = torch.ones((), device="cuda" if ctx.backend == "gpu" else "cpu", requires_grad=True)
    with glcuda.share_buffer(make_buffer(1024)) as shared, shared.map() as view:
        tensor = torch.from_dlpack(view.array(SHAPE, "float32"))
        loss = (weight * tensor).sum()
        if not named:
            del tensor
    with pytest.raises(RuntimeError, match="inplace operation|unmapped"):
        loss.backward()
