"""Jobs for worker processes, which have to import them by name."""

import os
import time


def behave_as_named(path):
    if path.name == "crash":
        os._exit(1)
    if path.name == "hang":
        print("hanging", flush=True)
        time.sleep(600)
    if path.name == "fault":
        raise KeyError("oops")
    return os.getpid()
