from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from reelmatch.demo import scene
from reelmatch.video.preview import pictures_at


def moment_of(picture, around):
    """The time at which the film looks most like this RGB picture."""
    times = around + np.arange(-25, 25) / 25
    grey = [
        cv2.resize(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), (64, 36), interpolation=cv2.INTER_AREA)
        for p in [picture, *scene(1, times[0], 2)]
    ]
    return times[np.argmin([cv2.norm(grey[0], other) for other in grey[1:]])]


def test_previews_and_frames_show_the_right_moment(site, tmp_path):
    query = {"path": site.put("excerpt.avi")}  # it begins 3 seconds into the film
    assert site.client.get("/media/info", params=query).json()["media_type"] is None
    assert site.client.get("/media/file", params=query).status_code == 415
    part = tmp_path / "part.mp4"
    part.write_bytes(site.client.get("/media/preview", params=query | {"part": 1}).content)
    assert moment_of(next(pictures_at(part, [1], 320)), 14) == pytest.approx(14, abs=0.05)
    jpeg = site.client.get("/media/frame", params=query | {"time": 5}).content
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert moment_of(picture, 8) == pytest.approx(8, abs=0.05)


@pytest.mark.parametrize("fate", ["gone", "replaced"])
def test_a_reference_without_its_file_shows_stored_thumbnails(site, fate):
    film = site.put("film.mp4")
    site.library.add(film)
    answer = site.client.get("/media/file", params={"path": film}, headers={"Range": "bytes=4-7"})
    assert (answer.status_code, answer.content) == (206, b"ftyp")
    film.unlink() if fate == "gone" else site.put("other.mp4", "film.mp4")
    playback = site.client.get("/media/info", params={"path": film}).json()
    assert (playback["online"], playback["info"]["seconds"]) == (False, 16)
    jpeg = site.client.get("/media/frame", params={"path": film, "time": 9}).content
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert moment_of(picture, 9) == pytest.approx(9, abs=0.25)


def test_a_sketch_without_its_file_has_no_pictures(site):
    film = site.put("film.mp4")
    site.library.add(film, quick=True)
    film.unlink()
    assert site.client.get("/media/info", params={"path": film}).json()["info"] is None
    assert "offline" in site.client.get("/media/frame", params={"path": film}).json()["detail"]


def test_a_slide_is_shown_for_as_long_as_it_is_held(tmp_path):
    path, slides = tmp_path / "slides.mkv", {0: 20, 5: 90, 100: 160, 101: 230}
    with av.open(path, "w") as container:
        stream = container.add_stream("mjpeg", 1, width=64, height=64, pix_fmt="yuvj420p")
        for second, level in slides.items():
            frame = av.VideoFrame.from_ndarray(np.full((64, 64, 3), level, np.uint8), "rgb24")
            frame.pts, frame.time_base = second, Fraction(1)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    levels = [next(pictures_at(path, [time], 64)).mean() for time in (0, 4, 20, 99, 100, 500)]
    assert levels == pytest.approx([20, 20, 90, 90, 160, 230], abs=4)
