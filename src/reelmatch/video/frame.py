"""A decoded picture, turned into small upright arrays on request."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.frame import PictureType
from av.video.reformatter import Colorspace, VideoReformatter

from reelmatch.arrays import Array

# Formats whose first plane is the grey picture, with its bits per sample.
_LUMA_BITS = {
    **{f"yuv{kind}p": 8 for kind in ("420", "422", "444", "j420", "j422", "j444", "411", "410")},
    **{f"yuv{kind}p{bits}le": bits for kind in ("420", "422", "444") for bits in (10, 12)},
    "gray": 8,
    "nv12": 8,
}


@dataclass(frozen=True)
class Display:
    """How a stream's pictures are meant to be shown: transposed first, then flipped."""

    width: int
    height: int
    transpose: bool
    flip_x: bool
    flip_y: bool
    reformatter: VideoReformatter

    def size(self, long_side: int) -> tuple[int, int]:
        """The (width, height) with this long side and the display's shape."""
        scale = long_side / max(self.width, self.height)
        return max(8, round(self.width * scale)), max(8, round(self.height * scale))

    def size_of_area(self, pixels: int, stretch: float = 1.0, multiple: int = 1) -> tuple[int, int]:
        """The (width, height) with about this area and the display's shape times `stretch`."""
        shape = min(8.0, max(0.125, stretch * self.width / self.height))
        width, height = (pixels * shape) ** 0.5, (pixels / shape) ** 0.5
        return round(width / multiple) * multiple, round(height / multiple) * multiple


def display_of(frame: av.VideoFrame, pixel_aspect: float) -> Display:
    # `frame.rotation` cannot tell a mirror from a half turn, so read the matrix itself.
    matrix = frame.side_data.get("DISPLAYMATRIX")
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else [0] * 5
    if a * d == b * c:
        a, b, c, d = 1, 0, 0, 1
    width, height = max(1, round(frame.width * pixel_aspect)), frame.height
    if abs(b) > abs(a):
        return Display(height, width, True, c < 0, b < 0, VideoReformatter())
    return Display(width, height, False, a < 0, d < 0, VideoReformatter())


def shrink(picture: Array, size: tuple[int, int]) -> Array:
    """Resize to (width, height) without aliasing.

    OpenCV averages areas quickly only when halving. So halve while that is possible, and for the
    rest sample a grid 2 or 4 times as fine as wanted and halve that.
    """
    height, width = picture.shape[:2]
    while width >= 2 * size[0] and height >= 2 * size[1] and not (width % 2 or height % 2):
        width, height = width // 2, height // 2
        picture = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    ratio = max(width / size[0], height / size[1])
    factor = 4 if ratio > 3.5 else 2 if ratio > 1.4 else 1
    picture = cv2.resize(picture, (size[0] * factor, size[1] * factor))
    while factor > 1:
        factor //= 2
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return picture


def _shrink_plane(rows: Array, width: int, size: tuple[int, int]) -> Array:
    """A decoder pads its rows beyond the picture's `width`."""
    if width % 4 or len(rows) % 4 or width < 4 * size[0] or len(rows) < 4 * size[1]:
        return shrink(rows[:, :width], size)
    from reelmatch.video.quarter import quartered  # commands that decode nothing need no Numba

    return shrink(quartered(rows, width), size)


@dataclass(frozen=True)
class Frame:
    """Holds a whole decoded picture, so keep only the small arrays made from it."""

    time: float
    display: Display
    _decoded: av.VideoFrame

    @property
    def intra(self) -> bool:
        """Whether this is an I-frame."""
        return self._decoded.pict_type == PictureType.I

    def grey(self, size: tuple[int, int]) -> Array:
        """The upright picture at (width, height), as uint8."""
        decoded = self._decoded
        if decoded.format.name not in _LUMA_BITS:
            if self._may_be_transparent:
                return cv2.cvtColor(self.rgb(size), cv2.COLOR_RGB2GRAY)
            decoded = self._converted("gray", decoded.width, decoded.height)
        bits, plane = _LUMA_BITS[decoded.format.name], decoded.planes[0]
        if plane.line_size < 0:  # stored bottom-up
            return cv2.cvtColor(self.rgb(size), cv2.COLOR_RGB2GRAY)
        rows = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else np.uint16)
        small = _shrink_plane(rows.reshape(plane.height, -1), plane.width, self._stored(size))
        return self._upright(small if bits == 8 else (small >> (bits - 8)).astype(np.uint8))

    def rgb(self, size: tuple[int, int]) -> Array:
        """The upright picture at (width, height), as uint8 of shape (height, width, 3)."""
        if not self._may_be_transparent:
            return self._upright(self._converted("rgb24", *self._stored(size)).to_ndarray())
        # Any colours may lie under what is transparent, and players show black there.
        rgba = self._upright(self._converted("rgba", *self._stored(size)).to_ndarray())
        return np.ascontiguousarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA)[..., :3])

    @property
    def _may_be_transparent(self) -> bool:
        layout = self._decoded.format
        return layout.has_palette or len(layout.components) in (2, 4)

    def _converted(self, layout: str, width: int, height: int) -> av.VideoFrame:
        # FFmpeg's scaler refuses frames tagged with rare colour spaces, such as YCgCo.
        space = None if self._decoded.colorspace in (0, 1, 2, 4, 5, 6, 7, 9) else Colorspace.ITU709
        return self.display.reformatter.reformat(
            self._decoded, width, height, layout, space, space, interpolation="AREA", threads=1
        )

    def _stored(self, size: tuple[int, int]) -> tuple[int, int]:
        return (size[1], size[0]) if self.display.transpose else size

    def _upright(self, picture: Array) -> Array:
        if self.display.transpose:
            picture = picture.swapaxes(0, 1)
        down, across = (-1 if flip else 1 for flip in (self.display.flip_y, self.display.flip_x))
        return np.ascontiguousarray(picture[::down, ::across])
