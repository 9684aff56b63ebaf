"""Sounds a melody with no DAW and no synthesiser."""

from contextlib import suppress

import numpy as np

from models.audio.samples import Samples
from models.music.clip import Clip
from models.music.pitch import hertz_of
from models.quiet import quiet_libraries

RATE = 48_000
_LEVEL = 0.15
_ATTACK_S, _DECAY_S, _RELEASE_S = 0.005, 0.5, 0.03


def rendered(clip: Clip) -> Samples:
    audio = np.zeros(round((clip.seconds_at(clip.length) + _RELEASE_S) * RATE) + 1, np.float32)
    for note in clip.notes:
        start_s = clip.seconds_at(note.start)
        length_s = clip.seconds_at(note.end) - start_s + _RELEASE_S
        seconds = np.arange(int(length_s * RATE)) / RATE
        phase = 2 * np.pi * hertz_of(note.pitch) * seconds
        fading = np.exp(-seconds / _DECAY_S)
        edges = np.minimum(np.minimum(seconds / _ATTACK_S, (length_s - seconds) / _RELEASE_S), 1)
        first = int(start_s * RATE)
        audio[first : first + len(seconds)] += _LEVEL * edges * fading * np.sin(phase + fading * np.sin(phase))
    return audio


def play_aloud(clip: Clip) -> bool:
    """False if there is nothing to play it on."""
    with suppress(OSError), quiet_libraries():
        import sounddevice

        with suppress(sounddevice.PortAudioError):
            sounddevice.play(rendered(clip), RATE, blocking=True)
            return True
    return False
