from reelmatch import Listener, Match
from reelmatch.collection.contests import contests_among
from reelmatch.collection.inventory import Item
from reelmatch.collection.parts import parts_among
from reelmatch.collection.relations import Link
from reelmatch.library.notes import Notes


def test_a_circle_of_excerpts_leaves_one_to_keep(library):
    items = [Item((f"/{name}",), name, 1, 0, name, None, False, False, False) for name in "abc"]
    links = [
        Link((Match(*pair, 0, 9, 0, 9, 1),), 1, 0.8, True, False) for pair in ("ab", "bc", "ca")
    ]
    contests = list(contests_among(items, links))
    parts = parts_among(contests, links, Notes(library.catalogue), Listener())
    assert [part.item.content + part.source.content for part in parts] == ["ab", "bc"]
