"""Checks name the fault, show it safely, and leave the notebook's own state working."""

import ctypes
import dataclasses
import pickle
import re

import numpy as np
import pytest
from cuda.bindings import runtime

import glcuda
from glcuda import cp, seam, teach
from glcuda.teach import isolated_pickle
from glcuda.teach.exercises import Case, judge, poison
from glcuda.teach.exercises.harness import guard_value
from lessons.kit import PRELUDE, edit, last_defined, run_cell
from teach.exercises import sample
from teach.exercises.sample import INVERT, SURFACE, UPLOAD, UPLOAD_BY_GLCUDA

UNMAP = "glcuda.check(cudart.cudaGraphicsUnmapResources(1, resource, 0))"
UNREGISTER = "glcuda.check(cudart.cudaGraphicsUnregisterResource(resource))"
GUARD = "if (x >= width || y >= height) return;"


pytestmark = pytest.mark.usefixtures("ctx")


def exercise(number):
    return teach.exercise(sample.EXERCISES[number])


def function(source, **variables):
    return last_defined(source, run_cell(PRELUDE, variables))


def check(number, source, *changes):
    source = edit(*changes).apply(source)
    return exercise(number).check(function(source) if "def " in source else source)


def test_source_kernel_and_function_answers_pass_in_one_warm_child():
    assert check("99.1", INVERT).passed
    child = judge.children[True]
    assert exercise("99.1").check(cp.RawKernel(INVERT, "invert")).passed
    assert check("99.2", UPLOAD).passed
    assert check("99.2", UPLOAD_BY_GLCUDA).passed
    assert check("99.3", SURFACE).passed
    assert judge.children[True] is child


def test_other_cases_replace_those_of_the_exercise():
    only_small = edit(GUARD, f"{GUARD} if (x >= 200) return;").apply(INVERT)
    assert exercise("99.1").check(only_small).passed
    verdict = exercise("99.1").check(only_small, cases=[Case(7, 2), Case(210, 3)])
    assert not verdict.passed and verdict.cases == [("7×2", True), ("210×3", False)]


@pytest.mark.parametrize(
    ("changes", "mistake"),
    [
        (("1 - t", "t"), "not_inverted"),
        (("out[y *", "out[(height - 1 - y) *"), "flipped_rows"),
        ((">= width || y >=", "> width || y >"), "guard_off_by_one"),
        ((GUARD, ""), "out_of_bounds"),
        ((GUARD, GUARD + " if (x + y == 0) out[-1].x = 0;"), "out_of_bounds"),
        (("out[y * width", "out[y * gridDim.x * blockDim.x"), "wrong_stride"),
    ],
)
def test_a_faulty_kernel_is_named_from_its_result(changes, mistake):
    verdict = check("99.1", INVERT, *changes)
    assert (verdict.passed, verdict.mistake) == (False, mistake), str(verdict)


@pytest.mark.parametrize(
    ("changes", "mistake", "words"),
    [
        (("1 - t.x", "t.x * t.y"), None, "no known mistake"),
        (("void invert", "void other"), "compile_error", "no kernel `invert`"),
        (('extern "C"', ""), "compile_error", "no kernel `invert`"),
    ],
)
def test_a_faulty_kernel_without_a_name_of_its_own_is_explained(changes, mistake, words):
    verdict = check("99.1", INVERT, *changes)
    assert (verdict.passed, verdict.mistake) == (False, mistake), str(verdict)
    assert words in verdict.finding


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ((GUARD, ""), "No guard stops the spare threads, whose x index goes up to 159"),
        ((" || y >= height", ""), "y index is below 101 (`height`)"),
        (("||", "&&"), "outside in x or in y"),
        (("x >= width || y >= height", "x < width"), "stops the threads that have work"),
        (("x >= width", "x >= height"), "below 101 (`height`). The limit must be 150 (`width`)"),
        (("x >= width", "x >= width - 1"), "below 149. The limit must be 150"),
        (("blockIdx.x * blockDim.x + ", ""), "blockIdx.x * blockDim.x + threadIdx.x"),
        (("out[y * width", "out[y * height"), "101 (`height`) elements apart"),
        (("+ x]", "+ x + 1]"), "wrote element 15,150 of `out`, which has 15,150"),
        (("float4 t =", "float4 t, u ="), '"t" is used before its value is set'),
        (("1 - t.x", "1 - t"), "vectors have no arithmetic"),
        (("y + 0.5f", "y + 1.5f"), "exactly 1 down"),
    ],
)
def test_a_faulty_kernel_is_explained_in_words(changes, words):
    assert words in check("99.1", INVERT, *changes).finding


def test_a_copy_from_one_guard_band_to_another_shows(ctx):
    for dtype in ("uint8", "int32", "float16", "float32"):
        values = [guard_value(index, dtype) for index in range(8)]
        assert np.isfinite(values).all() and len({*map(float, values), *poison(1, dtype)}) == 9


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (("size, kind", "size // 2, kind"), "copied 30,300 bytes, but the buffer has 60,600"),
        (("size, kind", "size"), "takes `(dst, src, count, kind)`"),
        (("pointer, size =", "status, pointer, size ="), "`check` removes it"),
        (("MapResources(1, resource", "MapResources(1, resourse"), "'resourse' is not defined"),
        (
            ("RegisterBuffer(buffer", "RegisterBuffer(buffer + 99"),
            "not the name of an OpenGL buffer",
        ),
    ],
)
def test_a_faulty_call_is_explained_in_words(changes, words):
    assert words in check("99.2", UPLOAD, *changes).finding


WAITS = [
    "cudart.cudaDeviceSynchronize()",
    "cudart.cudaStreamSynchronize(0)",
    "cp.cuda.Device().synchronize()",
    "cp.cuda.get_current_stream().record().synchronize()",
    "pixels[0, 0].get()",
    "(lambda: cp.cuda.Stream.null.synchronize())()",
]


@pytest.mark.parametrize(
    ("wait", "mistake"),
    [
        *((wait, None) for wait in WAITS),
        ("cudart.cudaDeviceSynchronize", "not_awaited"),
        ("cp.cuda.Stream(non_blocking=True).synchronize()", "not_awaited"),
        ("return cudart.cudaGraphicsUnmapResources(1, resource, 0)", "not_destroyed"),
    ],
)
def test_a_wait_is_a_wait_whichever_call_made_it(wait, mistake):
    source = sample.THROUGH_A_SURFACE.replace("WAIT", wait)
    verdict = exercise("99.5").check(function(source, store=cp.RawKernel(SURFACE, "store")))
    assert (verdict.passed, verdict.mistake) == (not mistake, mistake), str(verdict)


@pytest.mark.parametrize(
    ("pixels", "passes"),
    [
        ("cp.asarray(pixels.get())", False),
        ("cp.array(cp.asnumpy(pixels))", False),
        ("cp.stack([cp.asarray(row.get()) for row in pixels])", False),
        ("cp.asarray(pixels.tolist(), 'uint8')", False),
        ("print(pixels) or pixels", True),
        ("cp.asarray(np.zeros(pixels.shape, 'uint8')) + pixels", True),
    ],
)
def test_only_a_round_trip_is_a_way_through_the_host(pixels, passes):
    verdict = check("99.2", UPLOAD_BY_GLCUDA, "= pixels", f"= {pixels}")
    assert verdict.mistake == (None if passes else "through_host"), str(verdict)


@pytest.mark.simulator
def test_what_the_simulator_cannot_run_could_not_be_checked():
    for verdict in (
        check("99.1", INVERT, GUARD, f"{GUARD} if (__dp4a(x, y, 0) < -99999) return;"),
        check("99.2", UPLOAD_BY_GLCUDA, "= pixels", "= cp.tan(pixels) * cp.sinc(pixels)"),
    ):
        assert verdict.heading.endswith("could not be checked") and not verdict.passed


def test_a_long_message_is_cut_short():
    verdict = check("99.2", "def upload(*_):\n raise ValueError('x' * 5_000_000)")
    assert verdict.mistake == "exception" and len(str(verdict)) < 10_000


def test_a_lucky_size_does_not_pass():
    verdict = check("99.1", INVERT, "out[y * width", "out[y * 64")
    assert verdict.cases == [("150×101", False), ("64×48", True), ("1×1", True)]
    assert not verdict.passed


def test_surface_x_in_pixels_is_named():
    assert check("99.3", SURFACE, "x * 4", "x").mistake == "surface_x_not_in_bytes"


@pytest.mark.parametrize(
    ("source", "changes", "mistake"),
    [
        (UPLOAD, (UNMAP, ""), "left_mapped"),
        (UPLOAD, (UNMAP, "", UNREGISTER, ""), "left_mapped"),
        (UPLOAD, (UNREGISTER, ""), "left_registered"),
        (UPLOAD_BY_GLCUDA, ("shared.close()", ""), "left_registered"),
        (UPLOAD_BY_GLCUDA, ("shared.close()", "shared.map().__enter__()"), "left_mapped"),
    ],
)
def test_what_is_left_behind_is_named(source, changes, mistake):
    verdict = check("99.2", source, *changes)
    assert verdict.mistake == mistake, str(verdict)
    assert not judge.children[True].alive


@pytest.mark.simulator
def test_a_race_that_a_gpu_might_win_does_not_pass():
    stream = "stream = cp.cuda.Stream(non_blocking=True); kind ="
    changes = "kind =", stream, "Memcpy(", "MemcpyAsync(", "size, kind", "size, kind, stream.ptr"
    assert check("99.2", UPLOAD, *changes).mistake == "undefined_result"


def test_errors_point_at_the_learners_line():
    verdict = check("99.1", INVERT, "float4 t =", "flaot4 t =")
    assert verdict.mistake == "compile_error"
    assert "flaot4" in verdict.detail and re.search(r"\.cu[:(]6\b", verdict.detail)

    verdict = check("99.2", "def upload(buffer, pixels):\n print('hello')\n GL.glEnable(7)")
    assert verdict.mistake == "exception"
    assert "In upload, line 3:\n    GL.glEnable(7)\nGLError" in verdict.detail
    assert verdict.printed == "hello\n"


def test_one_answers_gl_state_does_not_reach_the_next():
    source = """
def upload(buffer, pixels):
    print(GL.glGetIntegerv(GL.GL_UNPACK_ALIGNMENT))
    GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
"""
    assert [check("99.2", source).printed for _ in range(2)] == ["4\n", "4\n"]


@pytest.mark.parametrize(
    ("number", "source", "changes", "mistake"),
    [
        ("99.1", INVERT, ("out[y * width + x]", "out[(1LL << 36) + x]"), "out_of_bounds"),
        ("99.4", INVERT, (GUARD, "while (*(volatile int*)out != 7) {}"), "time_limit"),
        ("99.2", "def upload(*_):\n import ctypes; ctypes.string_at(8)", (), "crash"),
    ],
    ids=["illegal address", "endless loop", "segfault"],
)
def test_a_fatal_answer_costs_the_notebook_nothing(number, source, changes, mistake):
    pixels = Case(33, 7).image()
    texture, on_device = teach.make_texture(np.zeros_like(pixels)), cp.asarray(pixels)
    shared = glcuda.share_texture(texture)
    verdict = check(number, source, *changes)
    assert verdict.mistake == mistake, str(verdict)
    with shared.map() as view:
        view.write(on_device)
    shared.close()
    np.testing.assert_array_equal(teach.read_texture(texture), pixels)
    assert check("99.1", INVERT).passed


@pytest.fixture
def reached_gpu(monkeypatch):
    """Each answer that would go to a GPU. The simulator runs it instead, so that nothing faults."""
    answers, real = [], judge._judge_on

    def judge_on(simulated, number, definition, answer, cases):
        answers.extend([answer] * (not simulated))
        return real(True, number, definition, answer, cases)

    monkeypatch.setattr(judge, "has_gpu", lambda: True)
    monkeypatch.setattr(judge, "_judge_on", judge_on)
    return answers


@pytest.mark.parametrize(
    ("new", "mistake", "place"),
    [
        ("*(volatile int*)16 = 1;", "out_of_bounds", r"thread \(0, 0, 0\)"),
        ("", "out_of_bounds", r"block \(\d+, \d+, 0\), thread \(\d+, \d+, 0\)"),
        (f"{GUARD} while (*(volatile float*)out != 7) {{}}", "time_limit", "was stopped"),
    ],
    ids=["illegal address", "no guard", "endless loop"],
)
def test_a_dangerous_answer_stops_at_the_simulator(reached_gpu, monkeypatch, new, mistake, place):
    quick = dataclasses.replace(sample.EXERCISES["99.1"], time_limit=4)
    monkeypatch.setitem(sample.EXERCISES, "99.1", quick)
    verdict = check("99.1", INVERT, GUARD, new)
    assert verdict.mistake == mistake and reached_gpu == []
    assert re.search(rf"{place}.*\n *line \d", verdict.detail), str(verdict)


def test_a_right_answer_and_one_beyond_the_simulator_go_on_to_the_gpu(reached_gpu):
    assert check("99.1", INVERT).passed and reached_gpu == [INVERT]
    reached_gpu.clear()
    check("99.1", INVERT, GUARD, f"{GUARD} if (__dp4a(x, y, 0) < -99999) return;")
    assert reached_gpu


@pytest.mark.gpu
def test_the_gpu_runs_what_the_simulator_cannot():
    assert check("99.1", INVERT, GUARD, f"{GUARD} if (__dp4a(x, y, 0) < -99999) return;").passed


@pytest.mark.gpu
def test_the_simulators_process_gets_its_own_form_of_cupys_objects():
    source = """def upload(buffer, pixels):
        import cupy
        add((1,), (1,), (table,))
        print(glcuda.context().backend, table.tolist(), zeros(2).size, cp.cuda.Stream().ptr > 0)
        print(success() == (0,), cupy is cp, negative(table).tolist(), ctypes.c_int(1).value)"""
    add = cp.RawKernel('extern "C" __global__ void add(int* a) { *a += 1; }', "add")
    variables = {"table": cp.asarray([4], "int32"), "zeros": cp.zeros}
    variables |= {"negative": cp.negative, "ctypes": ctypes}
    answer = function(source, add=add, success=glcuda.cudart.cudaDeviceSynchronize, **variables)
    assert exercise("99.2").check(answer).printed == "cpu [5] 2 True\nTrue True [-5] 1\n"


def test_only_what_cudart_defines_changes_with_the_back_end(monkeypatch):
    wanted = [ctypes, seam.cudart.cudaMalloc]
    with monkeypatch.context() as patch:
        patch.setattr(seam, "cudart", runtime)  # It has imported ctypes.
        sent = isolated_pickle.dumps([ctypes, runtime.cudaMalloc], for_other_back_end=True)
    assert pickle.loads(sent) == wanted


def test_the_notebooks_own_objects_are_refused_by_name():
    pbo = teach.make_buffer(64)
    shared = glcuda.share_buffer(pbo)
    uses = {
        "pbo": "(lambda: print(pbo))()",
        "plain": "GL.glBindBuffer(GL.GL_ARRAY_BUFFER, plain)",
        "shared": "shared.map()",
    }
    for variable, use in uses.items():
        source = f"def upload(buffer, pixels):\n {use}"
        answer = function(source, pbo=pbo, plain=int(pbo), shared=shared)
        verdict = exercise("99.2").check(answer)
        assert verdict.mistake == "notebook_object"
        assert f"`upload` uses the notebook's `{variable}`" in verdict.finding
    shared.close()
    assert exercise("99.2").check(function(UPLOAD, buffer=pbo, resource=shared)).passed


@pytest.mark.parametrize(("number", "answer"), [("99.1", print), ("99.1", None), ("99.2", 3)])
def test_the_wrong_kind_of_answer_is_told_so(number, answer):
    assert exercise(number).check(answer).mistake == "wrong_kind"


@pytest.mark.parametrize(("number", "words"), [(3.1, "a string"), ("04.7", "has 04.1, 04.2")])
def test_an_unknown_number_is_refused(number, words):
    with pytest.raises(ValueError, match=words):
        teach.exercise(number)
