"""Turns blocks of any channel count and rate into mono blocks at a wanted rate."""

import numpy as np
import soxr
from numpy.typing import NDArray

Samples = NDArray[np.float32]

# Stands for audio that a device dropped: the least that 24 bits hold, so it is silent and can still be found.
LOST_SAMPLE = 2.0**-23
# Anything shorter is the jitter of a callback.
SHORTEST_DROPOUT_S = 0.002
_INVERTED_BELOW_CORRELATION = -0.9


def finite(samples: Samples) -> Samples:
    """With silence in place of whatever is no number."""
    is_number = np.isfinite(samples)
    return samples if is_number.all() else np.where(is_number, samples, np.float32(0))


class Downmix:
    """Averages channels, but turns over one that is wired in opposite polarity and would cancel."""

    def __init__(self) -> None:
        self._products: NDArray[np.float64] | float = 0.0
        self._weights: Samples | None = None

    def __call__(self, frames: Samples) -> Samples:
        """Mono samples for `frames`, which are shaped (frames, channels)."""
        frames = finite(frames)
        if frames.shape[1] == 1:
            return frames[:, 0]
        products = self._products = self._products + np.einsum("fa,fb->ab", frames, frames, dtype=np.float64)
        norms = np.sqrt(np.diag(products))
        loudest = norms.argmax()
        inverted = products[loudest] < _INVERTED_BELOW_CORRELATION * norms * norms[loudest]
        weights = (np.where(inverted ^ inverted[0], -1, 1) / len(norms)).astype(np.float32)
        before, self._weights = weights if self._weights is None else self._weights, weights
        if np.array_equal(before, weights):
            return frames @ weights
        # A sudden change would click, and a click looks like an onset.
        mono: Samples = (frames * np.linspace(before, weights, len(frames), dtype=np.float32)).sum(axis=1)
        return mono


class Resampler:
    """Changes the rate of a mono stream without shifting it in time."""

    def __init__(self, from_rate: float, to_rate: float) -> None:
        self._stream = soxr.ResampleStream(from_rate, to_rate, 1) if from_rate != to_rate else None

    def __call__(self, samples: Samples) -> Samples:
        if self._stream is None:
            return samples
        resampled: Samples = self._stream.resample_chunk(np.ascontiguousarray(samples))
        return resampled

    def flush(self) -> Samples:
        """The samples still held back at the end of the stream."""
        rest: Samples = np.zeros(0, np.float32)
        if self._stream is not None:
            rest = self._stream.resample_chunk(rest, last=True)
        return rest
