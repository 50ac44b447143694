"""Looks at the pixels that a notebook would be given."""

import io
import re

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgb
from PIL import Image

import glcuda
from glcuda import cp, teach
from glcuda.teach import drawing, output
from support import require

RED, BLUE, MAGENTA = (255, 0, 0), (0, 0, 255), (255, 0, 255)


@pytest.fixture
def shown(monkeypatch):
    figures = []
    monkeypatch.setattr(output, "display", figures.append)
    with matplotlib.rc_context():
        yield figures


def places(figure, colour, within=12):
    """The screen rows and columns that have a colour."""
    pixels = np.asarray(Image.open(io.BytesIO(figure.data)).convert("RGB"), int)
    return np.nonzero(np.abs(pixels - colour).max(axis=2) < within)


@pytest.mark.parametrize(
    ("dtype", "white"), [("uint8", 255), ("uint16", 65535), ("int32", 9), ("float16", 1), ("?", 1)]
)
def test_row_0_is_at_the_bottom_and_alpha_is_ignored(shown, dtype, white):
    teach.show({"rows": (np.array([[[1, 0, 0, 0]], [[0, 0, 1, 0]]]) * white).astype(dtype)})
    assert places(shown[0], RED)[0].min() > places(shown[0], BLUE)[0].max()


def test_a_picture_from_read_image_is_upright_with_top_row_first(ctx, shown):
    red_below_blue = np.uint8([[[*RED, 255]], [[*BLUE, 255]]])
    with glcuda.share_texture(teach.make_texture(red_below_blue)) as image, image.map() as view:
        picture = view.read_image()
    teach.show({"whole": picture}, top_row_first=True)
    teach.show({"row 0": picture}, top_row_first=True, zoom=(0, 0, 1, 1))
    assert places(shown[0], RED)[0].min() > places(shown[0], BLUE)[0].max()
    assert places(shown[1], BLUE)[0].size and not places(shown[1], RED)[0].size


def test_a_colour_map(shown):
    teach.show({"low, high": cp.asarray([[-5.0, 5.0]])}, cmap="bwr")
    assert np.median(places(shown[0], BLUE)[1]) < np.median(places(shown[0], RED)[1])


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_tensor_with_a_gradient(ctx, shown, dtype):
    torch = require("torch")
    how = {"dtype": getattr(torch, dtype), "device": "cuda" if ctx.backend == "gpu" else "cpu"}
    tensor = torch.tensor([[[1, 0, 0]], [[0, 0, 1]]], requires_grad=True, **how)
    teach.show({"rows": tensor * 1})
    assert places(shown[0], RED)[0].min() > places(shown[0], BLUE)[0].max()


@pytest.mark.parametrize("shape", [(3, 9, 8), (2, 3, 9, 8)])
def test_the_advice_for_channels_first_works(shape):
    x = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    with pytest.raises(ValueError, match="channels come first") as error:
        teach.show({"CHW": x})
    with eval(re.search(r"glcuda.imshow\(.*?\)", str(error.value))[0]) as screen:
        first = x.reshape(-1, 3, 9, 8)[0]
        assert np.array_equal(screen.snapshot()[..., :3], first.transpose(1, 2, 0))


@pytest.mark.parametrize(
    ("ground", "spot", "looks"),
    [
        ((100, 100, 100, 255), (100, 50, 0, 255), (100, 50, 0)),
        ((0, 0, 0, 255), (200, 100, 50, 255), (200, 100, 50)),
        ((0.5, 0.5, 0.5, 1), (200, 100, 0, 1), (255, 255, 0)),
        ((10, 10, 10, 1), (10, 4, 0, 1), (255, 102, 0)),
    ],
    ids=["dim bytes", "bytes on black", "0..1 with stray values", "metres"],
)
def test_floats_span_0_to_255_only_if_they_are_plainly_bytes(shown, ground, spot, looks):
    image = np.full((40, 40, 4), ground, np.float32)
    image[8:11, 8:11] = spot
    teach.show({"floats": image}, alpha=True)
    assert places(shown[0], looks)[0].size > 50


def test_alpha_of_floats_from_0_to_255(shown):
    teach.show({"faint": np.float32([[[*RED, 20], [*BLUE, 255]]])}, alpha=True)
    assert places(shown[0], BLUE)[0].size and not places(shown[0], RED)[0].size


def test_alpha_and_zoom(shown):
    image = np.array([[[*RED, 0], [*BLUE, 255]]], np.uint8)
    teach.show({"alpha": image}, alpha=True)
    teach.show({"zoom": image}, zoom=(1, 0, 1, 1))
    assert len(shown) == 2
    for figure in shown:
        assert places(figure, BLUE)[0].size and not places(figure, RED)[0].size


@pytest.mark.parametrize("channels", [1, 2, 4])
def test_a_single_nan_is_visible_in_a_large_image(shown, channels):
    image = np.zeros((1080, 1920, channels), np.float32)
    image[501, 777, 0] = np.nan
    teach.show({"one NaN": image})
    assert places(shown[0], MAGENTA, within=110)[0].size


def test_a_single_wrong_pixel_is_visible_in_the_difference(shown):
    expected = np.zeros((1080, 1920, 4), np.uint8)
    got = expected.copy()
    got[501, 777, 3] = 255
    teach.compare(got, expected)
    teach.compare(expected, expected)
    one, none = (np.asarray(Image.open(io.BytesIO(f.data)).convert("L")) for f in shown)
    rows, columns = slice(50, 130), slice(720, 860)  # inside the third panel
    assert none[rows, columns].max() < 20 and one[rows, columns].max() > 100


def test_device_arrays_look_like_host_arrays(shown, ctx):
    image = teach.photo()[:9, :7]
    teach.compare(glcuda.cp.asarray(image), image)
    teach.compare(image, image)
    assert shown[0].data == shown[1].data


def test_figures_are_small_described_and_have_constant_text(shown):
    teach.compare(teach.photo()[::-1], teach.photo(), alt="An upside-down cat.")
    teach.show({"$not \\maths$ <b>": np.eye(3)})
    assert [figure.mime_type for figure in shown] == ["image/jpeg", "image/png"]
    for figure in shown:
        content, metadata = figure._repr_mimebundle_()
        assert content["text/plain"] == "<Figure>"
        assert len(content[figure.mime_type]) < 90_000
        assert metadata[figure.mime_type]["alt"]
    assert shown[0].alt == "An upside-down cat."


def test_a_lessons_own_figure_is_opaque_and_shown_once(shown):
    figure, _ = pyplot.subplots(facecolor="none")
    teach.show_figure(figure, "Empty axes.")
    assert Image.open(io.BytesIO(shown[0].data)).convert("RGBA").getpixel((0, 0)) == (255,) * 4
    assert not pyplot.fignum_exists(figure.number)


@pytest.mark.parametrize(
    ("images", "options", "error", "message"),
    [
        (np.eye(2), {}, TypeError, "titles and images"),
        ({"a": "cat.png"}, {}, TypeError, "real numbers"),
        ({"a": np.zeros((3, 9, 9, 4))}, {}, ValueError, "layers"),
        ({"a": np.zeros((3, 9, 9))}, {}, ValueError, "layers"),
        ({"a": np.zeros((0, 9))}, {}, ValueError, "not empty"),
        ({"a": np.eye(2)}, {"zoom": (2, 0, 1, 1)}, ValueError, "inside the 2×2 image"),
    ],
)
def test_bad_input(shown, images, options, error, message):
    with pytest.raises(error, match=message):
        teach.show(images, **options)


def test_drawing_shapes_land_where_they_say(shown):
    figure, axes = drawing.canvas(20, 8)
    texels = drawing.grid(axes, 1, 1, [[None, teach.colours.cuda], [None, None]], block=(2, 2))
    lanes = drawing.timeline(axes, 8, 1, {"OpenGL": [(0, 2, "draw")], "Host": [(2, 5, "wait")]})
    drawing.arrow(axes, texels[0][1].right, lanes["Host"][0].left)
    assert (texels[1][0].centre, lanes["Host"][0].left) == ((1.5, 2.5), (10, 2))
    teach.show_figure(figure, "A grid and a timeline.")
    cuda, opengl, host = (
        places(shown[0], np.multiply(to_rgb(drawing.tint(colour)), 255), within=5)
        for colour in (teach.colours.cuda, teach.colours.opengl, teach.colours.host)
    )
    assert np.median(cuda[1]) < np.median(opengl[1]) < np.median(host[1])
    assert np.median(opengl[0]) < np.median(host[0])
