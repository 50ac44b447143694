from importlib.util import find_spec

import pytest

from lessons.kit import Answers, edit, lesson_test, load, verdict_for

pytestmark = pytest.mark.skipif(not find_spec("torch"), reason="lesson 11 needs PyTorch")

WRITE = '        view.write_image(result, layout="CHW", channels="BGR")'
TO_MODEL = "torch.from_dlpack(picture)[None]"
FROM_HOST = "torch.tensor(picture.get())[None]"
NEAREST = "texelFetch(ids, pixel, nearest).r"
WITH_CUPY = "import torch", "import torch\nfrom glcuda import cp"
PLACE = "(c * height + y) * width + x"

ANSWERS = {
    "11.1": Answers(
        starter="not_hwc",
        alternative="""
def masked_texels(picture, mask):
    out = torch.empty((*mask.shape, 4), dtype=torch.uint8, device=mask.device)
    out[..., :3] = (127.5 * picture + 128).clamp(0, 255).movedim(0, 2).flip(0)
    out[..., 3] = 255 * mask.flip(0)
    return out
""",
        wrong=[
            ("wrong_axis_flipped", edit(".flip(0)", "", ".permute", ".flip(0).permute")),
            ("flipped_rows", edit(".flip(0)", "")),
            ("mask_not_flipped", edit("mask[None]", "mask.flip(0)[None]")),
            ("alpha_is_one", edit(".float()", " / 255")),
            ("not_clamped", edit(".clamp(0, 1)", "", ".round()", ".round().int()")),
            ("not_rounded", edit(".round()", "")),
            ("range_not_shifted", edit("(picture + 1) / 2", "picture")),
            ("not_contiguous", edit(".contiguous()", "")),
            ("not_bytes", edit(".to(torch.uint8)", "")),
            ("no_result", edit(".contiguous()", ".cpu().numpy()")),
        ],
    ),
    "11.2": Answers(
        starter=("one_sample", "sample 0"),
        alternative=edit("int i = 1; i < 4; ++i", "int i = 3; i > 0; --i"),
        wrong=[
            ("farthest_sample", edit(".r < texel", ".r > texel")),
            (("sample_missed", "Sample 3"), edit("i < 4", "i < 3")),
            (("sample_missed", "Sample 1"), edit("i = 1", "i = 2")),
            ("best_not_updated", edit("depths, pixel, nearest", "depths, pixel, 0")),
            ("sample_number", edit(NEAREST, "nearest")),
            ("ids_compared", edit("texelFetch(depths", "texelFetch(ids")),
            (
                "ids_averaged",
                edit(
                    NEAREST, "0; for (int i = 0; i < 4; ++i) id += texelFetch(ids, pixel, i).r / 4"
                ),
            ),
            (("compile_error", "fetchFetch"), edit("id = texel", "id = fetch")),
        ],
    ),
    "11.3": Answers(
        starter="model_not_called",
        alternative="""
def apply_model(image, model):
    with image.map() as view:
        texels = torch.from_dlpack(view.read())
        result = model(texels[..., :3].flip(0, 2).permute(2, 0, 1)[None] / 255)
        view.write_image(result[0].flip(0).permute(1, 2, 0))
""",
        wrong=[
            ("model_got_rgb", edit("BGR", "RGB")),
            ("written_as_rgb", edit(WRITE, WRITE.replace("BGR", "RGB"))),
            ("model_got_bottom_row_first", edit("[None])", "[None].flip(2)).flip(2)")),
            ("not_a_tensor", edit(TO_MODEL, "picture[None]")),
            ("not_written_back", edit("(result,", "(picture,")),
            ("not_checked", edit("from_dlpack", "as_tensor")),
            ("not_nchw", edit("[None]", "")),
            ("not_floats", edit(', dtype="float32"', "")),
            ("not_written_back", edit(WRITE, "")),
            ("too_many_maps", edit(WRITE, f"    with image.map() as view:\n{WRITE}")),
            ("scaled_twice", edit("[None]", "[None] / 255")),
            (("through_host", "`ndarray.get`"), edit(TO_MODEL, FROM_HOST)),
            ("through_host", edit(TO_MODEL, "torch.Tensor(picture.get())[None]")),
            ("through_host", edit("(picture)", "(picture.get())")),
            ("through_host", edit("(picture)", "(cp.asnumpy(picture))", *WITH_CUPY)),
            (("through_host", "`Tensor.cpu`"), edit("[None]", "[None].cpu()")),
            ("through_host", edit("(result,", "(cp.asarray(result.numpy()),", *WITH_CUPY)),
        ],
    ),
    "11.4": Answers(
        starter="nothing_written",
        alternative=edit("(x + 0.5f) / 2, (y + 0.5f) / 2", "x / 2, y / 2"),
        wrong=[
            ("wrong_formula", edit("- 16) / 219", ") / 255")),
            ("rows_flipped", edit("height + y)", "height + height - 1 - y)")),
            ("written_as_hwc", edit(PLACE, "(y * width + x) * 3 + c")),
            ("chroma_not_halved", edit("0.5f) / 2", "0.5f)")),
            ("not_clamped", edit("__saturatef", "")),
            ("chroma_swapped", edit("pair.x", "pair.Y", "pair.y", "pair.x", "pair.Y", "pair.y")),
            (("wrong_formula", "factor 255"), edit("255 * ", "")),
            ("planes_missing", edit(PLACE, "(c + y) * width + x")),
            ("wrong_range", edit("(rgb[c])", "(255 * rgb[c])")),
            ("guard_off_by_one", edit("x >= width", "x > width")),
            (("wrong_stride", "`height`"), edit("y) * width", "y) * height")),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)

INTO_A_TENSOR = """
def apply_model(image, model):
    with glcuda.map_all(image) as (view,):
        array = view.read_image(layout="CHW", channels="BGR", dtype="float32")
        like = torch.from_dlpack(array)
        batch = torch.empty((1, *like.shape)).to(like.device)
        view.read_image(layout="CHW", channels="BGR", out=batch[0])
        print(batch, batch.max().item())
        with torch.no_grad():
            view.write_image(cp.from_dlpack(model(batch=batch)[0]), layout="CHW", channels="BGR")
"""


def test_moving_a_tensor_to_its_device_and_printing_it_are_no_downloads(ctx):
    verdict = verdict_for("11.3", load("11.3", INTO_A_TENSOR))
    assert verdict.passed, str(verdict)
