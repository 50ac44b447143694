import io
import re
import struct
import zlib

import nbformat
import numpy as np
import pytest
from PIL import Image

import glcuda
from glcuda import paths, system, teach
from glcuda.lessons.lesson03.diagrams import find_detail
from glcuda.teach.pictures import opaque

RGB = np.random.default_rng(0).integers(0, 256, (3, 5, 3), np.uint8)


def png(width, height, depth, colour_type, rows=b"", extra=()):
    """Write a PNG without Pillow, which cannot save 16-bit colour."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, 0)
    chunks = [(b"IHDR", header), *extra, (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def encode(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.fixture
def load(tmp_path):
    """Load bytes as a file, check the promised layout, and return it top row first."""

    def load(data, name="picture"):
        (tmp_path / name).write_bytes(data)
        pixels = glcuda.load_image(tmp_path / name)
        assert pixels.dtype == np.uint8 and pixels.shape[2] == 4
        assert pixels.flags.c_contiguous and pixels.flags.writeable
        return pixels[::-1]

    return load


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(load, kind, orientation):
    upright = RGB.repeat(16, 0).repeat(16, 1)
    stored = {
        1: upright,
        2: upright[:, ::-1],
        3: upright[::-1, ::-1],
        4: upright[::-1],
        5: upright.swapaxes(0, 1),
        6: np.rot90(upright),
        7: upright[::-1, ::-1].swapaxes(0, 1),
        8: np.rot90(upright, -1),
    }[orientation]
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"JPEG": {"quality": 100, "subsampling": 0}, "WEBP": {"lossless": True}}.get(kind, {})
    pixels = load(encode(Image.fromarray(stored), kind, exif=exif, **options))
    np.testing.assert_allclose(pixels[..., :3].astype(int), upright, atol=2 * (kind == "JPEG"))


def tiff_tags(*entries):
    """A TIFF header and directory, which is also EXIF's form: (tag, type, count, value) each."""
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return b"II*\0" + struct.pack("<IH", 8, len(entries)) + packed + bytes(4)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("exif", "shape"),
    [
        (tiff_tags((274, 3, 1, 6), (282, 2, 3, 0x3237)), (5, 3)),  # a resolution given as text
        (tiff_tags((274, 3, 1, 0)), (3, 5)),
        (tiff_tags((274, 3, 1, 6))[:14], (3, 5)),
        (b"no TIFF header", (3, 5)),
        (b"II*\0\0", (3, 5)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_faulty_exif_does_not_cost_the_picture(load, kind, exif, shape):
    data = encode(Image.fromarray(RGB), kind, exif=b"Exif\0\0" + exif, dpi=(72, 72))
    assert load(data).shape[:2] == shape


@pytest.mark.parametrize(
    ("bits", "zero_is_black", "data"), [(12, 1, b"\x33\x3f\xff"), (16, 0, b"\xcc\xcc\0\0")]
)
def test_deep_grey_tiff_by_its_own_scale(load, bits, zero_is_black, data):
    tags = {256: 2, 257: 1, 258: bits, 262: zero_is_black, 273: 86, 279: len(data)}
    header = tiff_tags(*((tag, 3, 1, value) for tag, value in tags.items()))
    assert load(header + data)[0, :, 0].tolist() == [51, 255]


@pytest.mark.parametrize(
    ("mode", "kind", "stored", "rgba"),
    [
        ("CMYK", "JPEG", (255, 0, 255, 0), (0, 255, 0, 255)),
        ("CMYK", "TIFF", (0, 0, 0, 255), (0, 0, 0, 255)),
        ("L", "JPEG", 90, (90, 90, 90, 255)),
        ("LA", "PNG", (90, 40), (90, 90, 90, 40)),
        ("1", "PNG", 1, (255, 255, 255, 255)),
        ("RGBA", "PNG", (200, 100, 50, 0), (200, 100, 50, 0)),
        ("RGB", "BMP", (1, 2, 3), (1, 2, 3, 255)),
        ("I;16B", "TIFF", 257 * 77, (77, 77, 77, 255)),
        ("I;16", "PPM", 257 * 77, (77, 77, 77, 255)),
        ("F", "TIFF", 0.2, (51, 51, 51, 255)),
    ],
)
def test_one_pixel_of_each_mode(load, mode, kind, stored, rgba):
    assert load(encode(Image.new(mode, (1, 1), stored), kind)).tolist() == [[list(rgba)]]


def test_palette_with_transparency(load):
    extra = [(b"PLTE", bytes([9, 8, 7, 1, 2, 3, 4, 5, 6])), (b"tRNS", bytes([0, 128]))]
    pixels = load(png(3, 1, 8, 3, b"\0\0\1\2", extra))
    assert pixels.tolist() == [[[9, 8, 7, 0], [1, 2, 3, 128], [4, 5, 6, 255]]]


@pytest.mark.parametrize(
    ("colour_type", "sources"),
    [(0, [0, 0, 0]), (4, [0, 0, 0, 1]), (2, [0, 1, 2]), (6, [0, 1, 2, 3])],
)
def test_16_bit_png_is_scaled_not_clipped(load, colour_type, sources):
    deep = np.linspace(0, 65535, 15 * (max(sources) + 1)).astype(">u2").reshape(3, 5, -1)
    pixels = load(png(5, 3, 16, colour_type, b"".join(b"\0" + row.tobytes() for row in deep)))
    np.testing.assert_allclose(pixels[..., : len(sources)], deep[..., sources] / 257, atol=1)
    assert (pixels[..., len(sources) :] == 255).all()


def test_16_bit_grey_with_a_transparent_value(load):
    pixels = load(png(2, 1, 16, 0, b"\0\x80\x80\x80\x81", [(b"tRNS", b"\x80\x80")]))
    assert pixels.tolist() == [[[128, 128, 128, 0], [128, 128, 128, 255]]]


@pytest.mark.parametrize(
    "name",
    [
        "really a png.jpg",
        "猫 é.PNG",
        "-$(x) '%s' {0}",
        *(
            pytest.param(name, marks=pytest.mark.linux)
            for name in ("-$(x) '%s' {0}*", "a\nb", "\udcff")
        ),
    ],
)
def test_any_name(load, name):
    np.testing.assert_array_equal(load(encode(Image.fromarray(RGB), "PNG"), name)[..., :3], RGB)


def test_home_folder(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    Image.fromarray(RGB).save(tmp_path / "mine.png")
    np.testing.assert_array_equal(glcuda.load_image("~/mine.png")[::-1, :, :3], RGB)


@pytest.mark.parametrize("data", [b"", b"just words", b"<svg></svg>"])
def test_not_an_image(load, data):
    with pytest.raises(ValueError, match="fake.png' is not an image"):
        load(data, "fake.png")


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP"])
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_cut_short_anywhere(load, kind):
    data = encode(Image.fromarray(teach.photo()[:64, :64, :3]), kind)
    for length in (10, 30, 100, len(data) // 2, len(data) - 100):
        with pytest.raises(ValueError, match="cut short"):
            load(data[:length])


@pytest.mark.parametrize("side", [8193, 10_000, 100_000])
@pytest.mark.filterwarnings("error")
def test_too_large_is_refused_before_decoding(load, side):
    # There is no pixel data: decoding would report a damaged file instead.
    with pytest.raises(ValueError, match="too large: the limit is 67,108,864 pixels"):
        load(png(side, side, 8, 2))


def test_values_beyond_white_are_not_clipped(load):
    with pytest.raises(ValueError, match="from 7.0 to 7.0"):
        load(encode(Image.new("F", (2, 2), 7.0), "TIFF"))


def test_missing_file_and_directory(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent.png"):
        glcuda.load_image(tmp_path / "absent.png")
    with pytest.raises(PermissionError if system.WINDOWS else IsADirectoryError):
        glcuda.load_image(tmp_path)


def test_the_course_photographs():
    shapes = [teach.photo(name).shape for name in ("cat", "coffee", "astronaut")]
    assert shapes == [(300, 451, 4), (400, 600, 4), (512, 512, 4)]
    with pytest.raises(ValueError, match="only astronaut, cat, coffee"):
        teach.photo("dog")


def icon(*colours):
    """Stripes of these colours, in a wide border that is transparent and holds random colours."""
    pixels = np.random.default_rng(0).integers(0, 256, (40, 40, 4), np.uint8)
    pixels[..., 3] = 0
    for index, colour in enumerate(colours):
        pixels[10 + index : 30 : len(colours), 10:30] = (*colour, 255)
    return pixels


@pytest.mark.parametrize(
    "colours",
    [
        *([(level,) * 3] for level in (0, 85, 128, 170, 255)),
        [(220, 40, 30), (30, 90, 220)],
        [(0, 0, 0), (255, 255, 255)],
        [(85, 85, 85), (170, 170, 170)],
    ],
)
def test_a_transparent_picture_gets_one_ground_that_contrasts_with_it(colours):
    picture = icon(*colours)
    seen, inside = opaque(picture), picture[..., 3] == 255
    (ground,) = np.unique(seen[~inside], axis=0)
    assert ground[3] == 255 and ground[0] == ground[1] == ground[2] > 0
    np.testing.assert_array_equal(seen[inside], picture[inside])
    brightness = np.asarray(Image.fromarray(seen).convert("L"), int)
    assert abs(brightness[inside] - ground[0]).min() >= 64


def test_partial_transparency_is_blended_and_an_opaque_picture_is_unchanged():
    shadow = np.uint8([[[0, 0, 0, alpha] for alpha in (0, 51, 255)]])
    assert opaque(shadow)[0, :, 0].tolist() == [170, 136, 0]
    np.testing.assert_array_equal(opaque(teach.photo()), teach.photo())


def test_an_enlarged_detail_is_not_a_flat_part_of_the_picture():
    picture = np.zeros((100, 200, 4), np.uint8)
    picture[:20], picture[70:, 150:] = 255, 255  # One long edge, and one corner.
    x, y, width, height = find_detail(picture, 36, 27)
    assert (width, height) == (36, 27) and x <= 150 < x + width and y <= 70 < y + height


def test_every_lesson_that_invites_a_picture_gives_it_a_ground():
    next_lines = [
        line
        for path in paths.COURSE.glob("notebooks/*.ipynb")
        for cell in nbformat.read(path, as_version=4).cells
        for line in re.findall(r"^photo = .*load_image.*\n(.*)", cell.source, re.MULTILINE)
    ]
    assert next_lines and all(line.startswith("photo = opaque(photo)") for line in next_lines)
