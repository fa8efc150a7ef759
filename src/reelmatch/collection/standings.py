"""How copies stand against each other: weighed in workers, and cached by content."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

from reelmatch.activity import Listener
from reelmatch.collection.inventory import Item
from reelmatch.collection.losses import Copy, Standing, weigh
from reelmatch.collection.timeline import Line
from reelmatch.library import workers
from reelmatch.library.notes import Notes

_UNKNOWN = Standing(["a comparison, which failed"], ahead=False, clearly=False)

_Key = tuple[str, str, str]  # a finding's topic, the keeper's content and the other's


class Standings:
    """With `whole`, copies are played to the end, and every item needs its digest."""

    def __init__(self, notes: Notes, whole: bool, listener: Listener) -> None:
        self._notes, self._whole, self._listener = notes, whole, listener
        self._known: dict[_Key, Standing] = {}

    def of(self, keeper: Item, other: Item) -> Standing:
        """Files with the same bytes share one."""
        key = self._key(keeper, other)
        if key not in self._known and (noted := self._notes.finding(*key)):
            self._known[key] = Standing(**noted)
        return self._known.get(key, _UNKNOWN)

    def weigh(self, pairs: Iterable[tuple[Item, Item, Line]]) -> None:
        """Each is a rival, its keeper, and the line from the rival's clock to the keeper's."""
        tasks, keys = {}, {}
        for rival, keeper, line in pairs:
            if _UNKNOWN in (self.of(rival, keeper), self.of(keeper, rival)):
                tasks[Path(rival.path)] = _copy(rival), _copy(keeper), line
                keys[Path(rival.path)] = self._key(rival, keeper), self._key(keeper, rival)
        job = partial(_weighed, tasks, self._whole)
        for path, standings in workers.run(job, [*tasks], "Weighing copies", self._listener):
            for key, standing in zip(keys[path], standings, strict=True):
                self._known[key] = standing
                self._notes.note(*key, asdict(standing))

    def _key(self, keeper: Item, other: Item) -> _Key:
        """Raise the number when `weigh` changes, so that earlier findings are not trusted."""
        topic = f"standing-4 {keeper.digest} {other.digest}" if self._whole else "glance-4"
        return topic, keeper.content, other.content


def _copy(item: Item) -> Copy:
    assert item.info  # only files that could be decoded are linked
    return Copy(Path(item.path), item.info)


def _weighed(
    tasks: Mapping[Path, tuple[Copy, Copy, Line]], whole: bool, path: Path
) -> tuple[Standing, Standing]:
    return weigh(*tasks[path], whole)
