import numpy as np

HOOK = None


def verify(pairing):
    if HOOK:
        HOOK(pairing)
    a, b = pairing.ours, pairing.theirs
    if len(a) < 3:
        return 0.0
    a, b = a[2:] - a[:-2], b[2:] - b[:-2]
    return float((a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum() + 1e-9))
