import numpy as np
import pytest
from awkward import encode
from PIL import Image, ImageOps

from reelmatch.demo import scene
from reelmatch.video.decode import open_video
from reelmatch.video.quarter import quartered

PICTURE = next(scene(0, 0, 1))


def assert_shows(path, expected, within=8):
    expected = Image.fromarray(expected)
    with open_video(path) as video:
        [frame] = video.frames()
        assert (video.info.width, video.info.height, video.info.partial) == (*expected.size, False)
        size = frame.display.size(80)
        small = expected.resize(size, Image.Resampling.BOX)
        assert np.abs(frame.rgb(size) - np.asarray(small, float)).mean() < within
        grey = np.asarray(small.convert("L"))
        assert np.corrcoef(frame.grey(size).ravel(), grey.ravel())[0, 1] > 0.97


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_the_display_matrix_is_applied(tmp_path, quarters, mirrored):
    def turn(stream):
        stream.set_display_rotation(90 * quarters, hflip=mirrored)

    turned = np.rot90(PICTURE, quarters)
    path = encode(tmp_path / "a.mp4", [PICTURE], prepare=turn)
    assert_shows(path, turned[:, ::-1] if mirrored else turned)


def test_a_zeroed_matrix_means_unrotated(tmp_path):
    path = encode(tmp_path / "a.mp4", [PICTURE])
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd") + 44
    assert data[matrix : matrix + 4] == b"\0\1\0\0"
    data[matrix : matrix + 36] = bytes(36)
    path.write_bytes(data)
    assert_shows(path, PICTURE)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_stills_are_turned_as_pillow_turns_them(tmp_path, suffix, orientation):
    exif, path = Image.Exif(), tmp_path / f"a{suffix}"
    exif[0x0112] = orientation
    Image.fromarray(PICTURE).save(path, exif=exif)
    assert_shows(path, np.asarray(ImageOps.exif_transpose(Image.open(path))))


@pytest.mark.parametrize(
    "name, mode",
    [("a.jpg", "CMYK"), ("a.jpg", "L"), ("a.png", "P"), ("a.png", "LA"), ("a.bmp", "RGB")],
)
def test_stills_in_other_colour_modes(tmp_path, name, mode):
    image = Image.fromarray(PICTURE[:179, :319]).convert(mode)
    image.save(tmp_path / name)
    assert_shows(tmp_path / name, np.asarray(image.convert("RGB")))


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_what_is_transparent_is_black(tmp_path, name):
    opaque = np.zeros((180, 320, 1), np.uint8)
    opaque[20:160, 40:280] = 1
    Image.fromarray(np.dstack([PICTURE, 255 * opaque])).save(tmp_path / name, exact=True)
    assert_shows(tmp_path / name, PICTURE * opaque)


def test_a_photograph_is_its_first_picture_only(tmp_path):
    path = tmp_path / "a.jpg"
    gain_map = Image.new("L", (80, 45), 99)
    Image.fromarray(PICTURE).save(path, "MPO", save_all=True, append_images=[gain_map])
    assert_shows(path, PICTURE)


@pytest.mark.parametrize("layout", ["yuv444p12le", "yuv420p16le", "yuv411p", "bgr0", "yuva420p"])
def test_pixel_layouts(tmp_path, layout):
    assert_shows(encode(tmp_path / "a.mkv", [PICTURE], "ffv1", layout=layout), PICTURE)


def test_a_rare_colour_space_is_still_read(tmp_path):
    path = encode(tmp_path / "a.mp4", [PICTURE], options={"x264-params": "colormatrix=YCgCo"})
    assert_shows(path, PICTURE, within=12)


@pytest.mark.parametrize("most", [255, 4095])
def test_quartering_gives_the_means_of_blocks(most):
    rows = (
        np.random.default_rng(0).integers(0, most + 1, (36, 160)).astype(np.min_scalar_type(most))
    )
    rows[:4, :4] = most
    means = rows[:, :148].reshape(9, 4, 37, 4).mean(axis=(1, 3))
    assert (quartered(rows, 148) == np.floor(means + 0.5)).all()
