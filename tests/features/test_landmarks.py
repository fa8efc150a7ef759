import cv2
import numpy as np
import pytest

from reelmatch.arrays import shipped_model
from reelmatch.demo import scene
from reelmatch.features.edges import blur, edge_fields
from reelmatch.features.landmarks import Landmarks, describe_landmarks, unfold, with_mirrors
from reelmatch.features.sift import _histograms, _turns, sift
from reelmatch.video.thumbnails import GROUP, ThumbnailWriter


@pytest.fixture(scope="module")
def picture():
    return cv2.cvtColor(next(scene(4, 0, 1)), cv2.COLOR_RGB2GRAY)[:177, :257].copy()


def landmarks(picture):
    codes, words, shapes = describe_landmarks(picture, 80, shipped_model("vocabulary"))
    aspect = picture.shape[1] / picture.shape[0]
    return Landmarks(codes, words, *unfold(shapes, aspect), np.zeros(len(codes)))


def test_blobs_are_placed_and_sized_as_opencv_does():
    y, x = np.mgrid[:180, :320]
    blobs = [(50.3, 60.6, 2.5, 90), (150.0, 100.4, 5, -90), (245.5, 85.0, 9, 90)]
    bells = (c * np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * s * s)) for a, b, s, c in blobs)
    picture = np.round(128 + sum(bells)).astype(np.uint8)
    ours = sift(picture, 3)[0]
    ours = ours[ours[:, 0].argsort()]
    theirs = sorted({(*point.pt, point.size / 2) for point in cv2.SIFT_create().detect(picture)})
    assert ours[:, :2] - 0.5 == pytest.approx(np.array(blobs)[:, :2], abs=0.3)
    assert ours[:, 2] == pytest.approx(np.array(theirs)[:, 2], rel=0.06)


def test_descriptors_survive_a_quarter_turn(picture):
    (points, ours), (turned, theirs) = sift(picture, 80), sift(np.rot90(picture).copy(), 80)
    partners = turned[(ours @ theirs.T).argmax(axis=1)]
    expected = np.column_stack([points[:, 1], picture.shape[1] - points[:, 0]])
    assert (np.linalg.norm(partners[:, :2] - expected, axis=1) < 1).mean() > 0.8


def test_swapping_halves_gives_the_mirrored_pictures_landmarks(picture):
    plain, flipped = landmarks(picture), landmarks(picture[:, ::-1].copy())
    swapped = with_mirrors(plain)[len(plain) :]
    bits = np.bitwise_count(swapped.codes[:, None] ^ flipped.codes).sum(axis=2)
    same = bits.min(axis=1) <= 2
    partners = flipped[bits.argmin(axis=1)[same]]
    assert same.mean() > 0.8
    assert (partners.words[:, :, 0] == swapped.words[same, :, 0]).mean() > 0.95
    assert partners.frames == pytest.approx(swapped.frames[same] * [[-1], [1]], abs=0.004)


@pytest.mark.parametrize("shape", [(8, 8), (12, 300), (90, 160)])
def test_a_flat_picture_has_no_points(shape):
    points, descriptors = sift(np.full(shape, 90, np.uint8), 50)
    assert (points.shape, descriptors.shape) == ((0, 4), (0, 128))


def test_edge_fields_agree_with_their_definition(picture):
    small, mask = picture[:20, :30], np.ones((19, 29))
    mask[:, :5] = 0
    p = small.astype(float)
    gx = (p[:-1, 1:] + p[1:, 1:] - p[:-1, :-1] - p[1:, :-1]) / 2 * mask
    gy = (p[1:, :-1] + p[1:, 1:] - p[:-1, :-1] - p[:-1, 1:]) / 2 * mask
    knee = 0.64 + (np.sqrt(np.hypot(gx, gy)).sum() / mask.sum()) ** 4
    field = np.dstack([gx, gy]) / np.sqrt(gx**2 + gy**2 + knee)[..., None]
    expected = field / np.linalg.norm(field)
    assert edge_fields(small[None], mask)[0] == pytest.approx(expected, abs=1e-4)
    assert not edge_fields(np.full((1, 20, 30), 7, np.uint8), mask).any()


def test_blur_agrees_with_opencv_away_from_the_edges(picture):
    plane = picture[:40, :50].astype(np.float32)
    expected = cv2.GaussianBlur(plane, (0, 0), 1.5)
    assert blur(plane, 1.5)[7:-7, 7:-7] == pytest.approx(expected[7:-7, 7:-7], abs=0.05)


def test_any_group_of_thumbnails_decodes_alone():
    grey = (cv2.cvtColor(p, cv2.COLOR_RGB2GRAY) for p in scene(1, 0, GROUP + 7, rate=1))
    pictures = np.array([cv2.resize(p, (62, 38), interpolation=cv2.INTER_AREA) for p in grey])
    writer = ThumbnailWriter()
    for picture in pictures:
        writer.add(picture)
    last = writer.finish().group(1)
    assert last.shape == (7, 38, 62)
    assert np.abs(last.astype(int) - pictures[GROUP:]).mean() < 6


def test_descriptors_equal_histograms_of_angles(picture):
    patches = picture[:90, :18].reshape(5, 18, 18).astype(np.float32)
    expected = np.zeros((5, 4, 4, 8))
    for n, i, j in np.ndindex(5, 16, 16):
        gx = patches[n, i + 1, j + 2] - patches[n, i + 1, j]
        gy = patches[n, i + 2, j + 1] - patches[n, i, j + 1]
        below, past = divmod(np.arctan2(gy, gx), np.pi / 4)
        size = np.hypot(gx, gy) * np.exp(-((i - 7.5) ** 2 + (j - 7.5) ** 2) / 128) * np.sqrt(2)
        rows, columns = (np.maximum(0, 1 - abs((k + 0.5) / 4 - 0.5 - np.arange(4))) for k in (i, j))
        for step, share in enumerate([np.sin(np.pi / 4 - past), np.sin(past)]):
            expected[n, :, :, int(below + step) % 8] += np.outer(rows, columns) * size * share
    assert _histograms(patches) == pytest.approx(expected.reshape(5, 128), abs=0.01)


def test_quick_angles_are_close_to_atan2():
    for y, x in np.random.default_rng(0).normal(size=(200, 2)):
        assert _turns(y, x) == pytest.approx(np.arctan2(y, x) / (2 * np.pi), abs=0.0003)
