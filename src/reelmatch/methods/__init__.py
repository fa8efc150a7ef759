"""The methods by name. Each composes stages from `video`, `features` and `matching`."""

from importlib import import_module
from typing import TYPE_CHECKING

from reelmatch.errors import ReelmatchError

if TYPE_CHECKING:
    from reelmatch.methods.interface import Method

# Each module has `named(name) -> Method`. They load on demand, since they bring in Numba.
_MODULES = {
    "auto": "auto",
    **dict.fromkeys(["bgist", "bphog", "bhg"], "binary"),
    **dict.fromkeys(["f-av", "s-agg", "a-kf", "c-sh"], "fisher"),
}
NAMES = tuple(_MODULES)


def resolve(method: "str | Method") -> "Method":
    """The method of that name with its default parameters, or the record itself."""
    if not isinstance(method, str):
        return method
    name = method.lower()
    if name not in _MODULES:
        raise ReelmatchError(f"there is no method {method!r}; choose from {', '.join(NAMES)}")
    return import_module(f"reelmatch.methods.{_MODULES[name]}").named(name)
