"""The default engine: propose cheaply, then register, align and verify against the pictures."""

from reelmatch.methods.auto.method import Auto


def named(name: str) -> Auto:
    return Auto()
