"""The functions of lesson 07, taken from the notebook, on frames that the lesson does not try."""

import ast
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from OpenGL import GL

import glcuda
from glcuda import cp, paths, teach
from lessons.kit import run_cell

NEEDED = {"PACK", "pack", "DELTA_PLANES", "delta_planes", "DECODERS"}


def is_definition(node):
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]) in NEEDED
    return isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef)


@pytest.fixture(scope="module")
def notebook():
    glcuda.context()
    names = {"stream": cp.cuda.Stream(non_blocking=True)}
    for cell in nbformat.read(next(paths.NOTEBOOKS.glob("07_*.ipynb")), as_version=4).cells:
        if cell.cell_type == "code":
            run_cell(ast.unparse(list(filter(is_definition, ast.parse(cell.source).body))), names)
    with names["stream"]:
        yield SimpleNamespace(**names)


def through_the_host(notebook, pixels, algorithm):
    """What the receiver gets of a float texture, and how many bytes were sent."""
    texture = teach.make_texture(pixels)
    with glcuda.share_texture(texture) as image, image.map() as view:
        planes = notebook.filtered(view.read())
    packed, starts = notebook.compress(planes, notebook.make_codec(algorithm))
    payload = notebook.download(packed)
    planes = notebook.decompress(payload, starts, algorithm, planes.shape, np.uint8)
    return notebook.unfiltered(planes, pixels.shape), payload.nbytes


@pytest.mark.parametrize("algorithm", ["LZ4", "Zstd", "Deflate"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 5, 2), (128, 128, 1), (37, 451, 4)])
def test_any_bits_survive_at_any_size(notebook, algorithm, shape):
    bits = np.random.default_rng(shape).integers(0, 2**32, shape, np.uint32)
    special = [0x7FC12345, 0x80000000, 0xFF800000, 1]  # NaN, -0, -infinity, a subnormal
    bits.flat[:4] = special
    received, _ = through_the_host(notebook, bits.view(np.float32), algorithm)
    np.testing.assert_array_equal(received.view(np.uint32), bits)


def test_shared_depth_has_no_channel_axis_and_survives(notebook):
    values = np.random.default_rng(0).random((37, 451), np.float32)
    texture = teach.make_texture(values, GL.GL_DEPTH_COMPONENT32F)
    with glcuda.share_depth(texture) as depth, depth.map() as view:
        planes = notebook.filtered(view.read()).get()
    np.testing.assert_array_equal(notebook.unfiltered(planes, values.shape), values, strict=True)


def test_the_filter_matches_numpy(notebook):
    bits = np.random.default_rng(0).integers(0, 2**32, (3, 101, 4), np.uint32)
    deltas = np.diff(bits.reshape(-1, 4), axis=0, prepend=np.uint32(0)).ravel()
    planes = notebook.filtered(cp.asarray(bits.view(np.float32))).get()
    np.testing.assert_array_equal(planes, [deltas >> shift & 255 for shift in (0, 8, 16, 24)])


def test_3840_by_2160_rgba32f_arrives_bit_for_bit(notebook):
    photo = teach.photo().astype(np.float32) / 255
    pixels = photo[np.arange(2160) * 300 // 2160].take(np.arange(3840) * 451 // 3840, axis=1)
    received, sent = through_the_host(notebook, pixels, "LZ4")
    assert received.nbytes == 132_710_400 > 2 * sent
    assert np.array_equal(received.view(np.uint32), pixels.view(np.uint32))
