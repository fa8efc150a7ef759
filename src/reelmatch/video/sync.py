"""Whether decoding can really begin at a packet that is marked as a keyframe.

Some phones put that mark on every fiftieth picture, whatever its kind. Starting there gives
smears on grey, and no error.
"""

from collections.abc import Sequence
from statistics import fmean
from typing import cast

import av
from av.video.frame import PictureType

from reelmatch.video.container import MAX_PIXELS


class SyncMarks:
    """The first mark on a packet of ordinary size is put to the test, and speaks for the rest."""

    def __init__(self, codec: av.VideoCodecContext) -> None:
        self._codec = codec
        self._are_true: bool | None = None

    def can_start_at(self, packet: av.Packet, before: Sequence[av.Packet]) -> bool:
        if not packet.is_keyframe:
            return False
        if self._are_true is None and before and packet.size < 3 * fmean(p.size for p in before):
            self._are_true = not self._is_predicted(packet)
        return self._are_true is not False

    def _is_predicted(self, packet: av.Packet) -> bool:
        fresh = cast(av.VideoCodecContext, av.CodecContext.create(self._codec.name, "r"))
        fresh.extradata, fresh.options = self._codec.extradata, {"max_pixels": str(MAX_PIXELS)}
        fresh.width, fresh.height = self._codec.width, self._codec.height
        try:
            pictures = fresh.decode(packet) + fresh.decode(None)
        except av.FFmpegError:
            return False
        return any(picture.pict_type in (PictureType.P, PictureType.B) for picture in pictures)
