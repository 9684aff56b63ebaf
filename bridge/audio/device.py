"""The sound card, through PortAudio."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from models.audio.samples import Samples
from models.errors import BadInput, shown
from models.quiet import quiet_libraries

_BLOCK_SECONDS = 0.01


class Block(NamedTuple):
    # Shaped (frames, channels).
    frames: Samples
    # When the first frame reached the converter: by `time.perf_counter`, and by the device's steadier clock.
    at_s: float
    device_s: float
    overflowed: bool


def _portaudio() -> Any:
    """With a fresh list of devices: PortAudio looks for them only when it starts."""
    try:
        with quiet_libraries():
            import sounddevice

            # There is no public call for this.
            sounddevice._terminate()
            sounddevice._initialize()
    except OSError as error:
        raise BadInput("audio input needs PortAudio; on Debian and Ubuntu, install libportaudio2") from error
    return sounddevice


def _inputs(sounddevice: Any) -> list[dict[str, Any]]:
    """Those of the default system first: Windows lists each device under several."""
    inputs = [device for device in sounddevice.query_devices() if device["max_input_channels"]]
    default = next((device["hostapi"] for device in inputs if device["index"] == sounddevice.default.device[0]), None)
    return sorted(
        inputs, key=lambda device: (device["hostapi"] != default, device["index"] != sounddevice.default.device[0])
    )


def input_names() -> list[str]:
    """The default first."""
    return list(dict.fromkeys(device["name"] for device in _inputs(_portaudio())))


def choose_input(inputs: list[dict[str, Any]], name: str | None) -> dict[str, Any]:
    """The first input, or the one whose name is, or holds, `name`."""
    if not inputs:
        raise BadInput("there is no audio input on this computer; plug one in and ask again")
    if not name:
        return inputs[0]
    wanted = name.strip().casefold()
    found = [device for device in inputs if device["name"].casefold() == wanted]
    found = found or [device for device in inputs if wanted in device["name"].casefold()]
    if found and not any(other["hostapi"] == found[0]["hostapi"] for other in found[1:]):
        return found[0]
    names = ", ".join(dict.fromkeys(device["name"] for device in found or inputs))
    raise BadInput(
        f"{'several audio inputs match' if found else 'no audio input matches'} {shown(name)}; there are: {names}"
    )


def choose_channels(text: str | None, device: dict[str, Any]) -> list[int]:
    """Indices from 0 for text such as "3,4"; by default the first two."""
    count = device["max_input_channels"]
    words = re.findall(r"[^\s,+]+", text or "")
    if not all(word.isdecimal() and 1 <= int(word) <= count for word in words):
        raise BadInput(f"audio channels must be numbers from 1 to {count} for {device['name']}, got {shown(text)}")
    return [int(word) - 1 for word in words] or list(range(min(count, 2)))


class Microphone:
    """An open input at the device's own rate. `deliver` is called on PortAudio's thread, and must return at once."""

    def __init__(self, name: str | None, channels: str | None, deliver: Callable[[Block], None]) -> None:
        sounddevice = _portaudio()
        device = choose_input(_inputs(sounddevice), name)
        self._channels = choose_channels(channels, device)
        self._deliver = deliver
        self.name: str = device["name"]
        self.rate = round(device["default_samplerate"])
        try:
            with quiet_libraries():
                self._stream = sounddevice.InputStream(
                    samplerate=self.rate,
                    blocksize=2 ** round(np.log2(self.rate * _BLOCK_SECONDS)),
                    device=device["index"],
                    channels=max(self._channels) + 1,
                    dtype="float32",
                    callback=self._hand_over,
                )
                self._latency_s: float = self._stream.latency
                self._stream.start()
        except sounddevice.PortAudioError as error:
            raise BadInput(
                f"the audio input {self.name} cannot be opened; another program may be using it ({error.args[0]})"
            ) from error

    def close(self) -> None:
        with suppress(Exception), quiet_libraries():
            self._stream.close()

    def _hand_over(self, frames: Samples, count: int, times: Any, status: Any) -> None:
        now_s = time.perf_counter()
        # Some systems give no timestamps.
        stamped = times.inputBufferAdcTime and times.currentTime
        age_s = times.currentTime - times.inputBufferAdcTime if stamped else self._latency_s + count / self.rate
        device_s = times.inputBufferAdcTime or now_s - age_s
        self._deliver(Block(frames[:, self._channels], now_s - age_s, device_s, status.input_overflow))
