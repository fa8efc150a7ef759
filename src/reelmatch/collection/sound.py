"""Whether one sound track can be heard, all of it, in another."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from reelmatch.arrays import Array
from reelmatch.collection.timeline import Line
from reelmatch.video.tracks import SOUND_RATE, Track, read_sound

_BLOCK, _LEEWAY = 0.5, 0.4  # seconds compared at once, and by which they may have slipped
_EDGE = 0.08  # seconds at either end, where encoders pad and fade
_SILENT = 10 ** (-60 / 20)
_SAME, _SAME_IF_THIN = 0.98, 0.85  # correlations; a much lower bit rate bends the wave
_FAITHFUL = 0.995  # which a thin encoding of a richer track does not keep up
_FULL_RATE, _WINDOW = 48000, 96  # for the treble, in bands of 500 Hz
_ADDED = 0.004  # of a block's energy


@dataclass(frozen=True)
class Sound:
    """One track of a file. `first_picture` is the timestamp from which the file's times count."""

    path: Path
    track: Track
    first_picture: float


class _Tape:
    """A track that is read forwards only, on the clock of its file's pictures."""

    def __init__(self, pieces: Iterator[tuple[float, Array]], first_picture: float) -> None:
        self._pieces = pieces
        start, samples = next(pieces, None) or (0.0, np.zeros((1, 0), np.float32))
        self._samples: Array = samples
        self.start, self._dropped = start - first_picture, 0

    def span(self, start: float, seconds: float) -> Array:
        """Silence stands in for what comes before the track. After its end there is nothing."""
        first = round((start - self.start) * SOUND_RATE)
        stop = first + round(seconds * SOUND_RATE)
        while self._dropped + self._samples.shape[1] < stop and (piece := next(self._pieces, None)):
            self._samples = np.hstack([self._samples, piece[1]])
        drop = min(max(0, first - self._dropped), self._samples.shape[1])
        self._samples, self._dropped = self._samples[:, drop:], self._dropped + drop
        heard = self._samples[:, : max(0, stop - self._dropped)]
        return np.pad(heard, ((0, 0), (min(stop, 0) - min(first, 0), 0)))


def is_silent(own: Sound, until: float) -> bool:
    return _is_all_heard(own, None, Line(), until, _SAME)


def is_heard_in(own: Sound, other: Sound, line: Line, until: float) -> bool:
    """`line` maps the clock of `own` to the other's."""
    thin = own.track.bytes < 0.7 * other.track.bytes
    return _is_all_heard(own, other, line, until, _SAME_IF_THIN if thin else _SAME)


def adds_nothing(own: Sound, other: Sound, line: Line, until: float) -> bool:
    """Whether a track with more bits has the other's very wave, and no treble that it lacks."""
    if not _is_all_heard(own, other, line, until, _FAITHFUL):
        return False
    ours, theirs = _spectrum(own, until), _spectrum(other, until)
    return bool(np.all(ours < 4 * theirs + 1e-6 * ours.sum()))


def _spectrum(sound: Sound, until: float) -> Array:
    """The mean power in each band."""
    power, windows, taper = np.zeros(_WINDOW // 2 + 1), 0, np.blackman(_WINDOW)
    with closing(read_sound(sound.path, sound.track, True, _FULL_RATE)) as pieces:
        for _, [samples] in pieces:
            rows = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
            power += (np.abs(np.fft.rfft(rows * taper)) ** 2).sum(axis=0)
            windows += len(rows)
            if windows * _WINDOW > until * _FULL_RATE:
                break
    return power / max(1, windows)


def _is_all_heard(own: Sound, other: Sound | None, line: Line, until: float, least: float) -> bool:
    """`least` is the correlation asked of each block. With no `other`, only silence passes."""
    mono = other is not None and own.track.channels != other.track.channels
    with closing(_pieces(own, mono)) as ours, closing(_pieces(other, mono)) as theirs:
        tape = _Tape(ours, own.first_picture)
        other_tape = _Tape(theirs, other.first_picture if other else 0.0)
        for time in count(tape.start + _EDGE, _BLOCK):
            block = tape.span(time, _BLOCK + _EDGE)[:, : -round(_EDGE * SOUND_RATE)]
            if time > until or block.shape[1] < _EDGE * SOUND_RATE:
                break
            around = other_tape.span(line.at(time) - _LEEWAY, _BLOCK + 2 * _LEEWAY)
            loudness = np.sqrt(np.mean(block**2, axis=1))
            # Encoders spend few bits on a channel that is much quieter than the others.
            for channel in np.flatnonzero(loudness > max(_SILENT, loudness.max() / 20)):
                if not _is_heard(block[channel], around[channel % len(around)], least):
                    return False
    return True


def _pieces(sound: Sound | None, mono: bool) -> Generator[tuple[float, Array], None, None]:
    if sound:
        yield from read_sound(sound.path, sound.track, mono)


def _is_heard(block: Array, around: Array, least: float) -> bool:
    if len(around) < len(block):
        return False
    correlations = _correlations(block, around)
    shift = int(correlations.argmax())
    if correlations[shift] < least:
        return False
    # Compression keeps each band's energy, but a voice over the same music adds to some.
    own, other = _band_shares(block), _band_shares(around[shift : shift + len(block)])
    return bool(np.maximum(own - 2.5 * other, 0).sum() < _ADDED)


def _correlations(block: Array, around: Array) -> Array:
    """For each shift in samples, the best within a sample of it."""
    size, shifts = 2**14, len(around) - len(block) + 1
    spectrum = np.fft.rfft(around, size) * np.fft.rfft(block, size).conj()
    products = 4 * np.fft.irfft(spectrum, 4 * size)[: 4 * shifts].reshape(-1, 4).max(axis=1)
    total = np.concatenate([[0], np.cumsum(np.square(around, dtype=np.float64))])
    energy, own = total[len(block) :] - total[:shifts], float(block @ block)
    # The floor makes a far quieter copy count as another sound.
    return np.asarray(products / np.sqrt(own * np.maximum(energy, own / 16)))


def _band_shares(samples: Array) -> Array:
    """The shares of the energy in cells of 64 ms and 125 Hz."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, 512)[::128] * np.hanning(512)
    energy = np.abs(np.fft.rfft(frames)[:, :256]) ** 2
    return energy.reshape(len(frames), -1, 8).sum(axis=2) / (energy.sum() + 1e-12)
