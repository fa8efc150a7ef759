"""The edits that generated queries undergo, by name."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from reelmatch.errors import ReelmatchError
from reelmatch.evaluation.edits import classic, modern

# How a query is put together: from one excerpt, from several references one after another,
# from pieces of one reference in another order, or from four videos on screen at once.
Layout = Literal["single", "compilation", "recut", "grid"]


@dataclass(frozen=True)
class Edit:
    name: str
    group: str
    apply: classic.Step = lambda clip, studio: clip
    layout: Layout = "single"
    speeds: tuple[float, ...] = (1.0,)

    @property
    def paints(self) -> bool:
        """Whether it changes the pictures themselves, rather than their order or pace."""
        return self.layout == "single" and self.speeds == (1.0,)


EDITS = (
    Edit("T1-camcord", "trecvid", classic.camcord),
    Edit("T2-inset", "trecvid", classic.inset),
    Edit("T3-pattern", "trecvid", classic.pattern),
    Edit("T4-reencode", "trecvid", classic.reencode),
    Edit("T5-gamma", "trecvid", classic.gamma),
    Edit("T6-quality", "trecvid", classic.lower_quality),
    Edit("T8-post", "trecvid", classic.post_produce),
    Edit("T10-mix", "trecvid", classic.mix),
    Edit("crop", "modern", classic.crop),
    Edit("mirror", "modern", classic.mirror),
    Edit("captions", "modern", classic.captions),
    Edit("vertical", "modern", modern.vertical),
    Edit("blurred-frame", "modern", modern.blurred_frame),
    Edit("side-by-side", "modern", modern.side_by_side),
    Edit("rotate", "modern", modern.rotate),
    Edit("filter", "modern", modern.colour_filter),
    Edit("screen", "modern", modern.screen_recording),
    Edit("speed", "modern", speeds=(0.5, 0.75, 0.9, 1.1, 1.25, 1.5, 2.0)),
    Edit("zoom", "moving", modern.zoom),
    Edit("pan", "moving", modern.pan),
    Edit("shake", "moving", modern.shake),
    Edit("moving-inset", "moving", modern.moving_inset),
    Edit("ticker", "moving", modern.ticker),
    Edit("sticker", "moving", modern.sticker),
    Edit("grid", "several", layout="grid"),
    Edit("compilation", "several", layout="compilation"),
    Edit("recut", "several", layout="recut"),
)


def choose(names: Iterable[str]) -> list[Edit]:
    """The edits with these names, TRECVID numbers or groups. With no names, all of them."""
    wanted = {name.lower() for name in names}
    known = {edit: {edit.name.lower(), edit.group} for edit in EDITS}
    for edit, aliases in known.items():
        if edit.group == "trecvid":
            aliases.add(edit.name.lower().partition("-")[0])
    if unknown := wanted.difference(*known.values()):
        choices = dict.fromkeys([edit.group for edit in EDITS] + [edit.name for edit in EDITS])
        raise ReelmatchError(f"there is no edit {min(unknown)!r}; choose from {', '.join(choices)}")
    return [edit for edit in EDITS if not wanted or known[edit] & wanted]
