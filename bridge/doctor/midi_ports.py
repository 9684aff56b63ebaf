"""The MIDI ports of this machine, as another program sees them."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

import rtmidi

from bridge.doctor.finding import FIX, OK, PROBE, Finding
from bridge.midi.status import NOTE_ON
from bridge.midi.system import APIS, CLIENT
from models.quiet import quiet_libraries

# Not the daemon's name, which JACK gives only to the first that asks.
_LOOKER = "sideman-doctor"
_DAEMONS_OUTPUT = re.compile(rf"{CLIENT}(-\d+)?[: ]out\b")


class System(NamedTuple):
    api: str
    inputs: list[str]
    outputs: list[str]


def midi_systems() -> list[System]:
    systems = []
    for name, api in APIS.items():
        if api in rtmidi.get_compiled_api():
            with suppress(rtmidi.RtMidiError), quiet_libraries():
                sides = [side(api, name=_LOOKER) for side in (rtmidi.MidiIn, rtmidi.MidiOut)]
                systems.append(System(name, *(side.get_ports() for side in sides)))
                for side in sides:
                    side.delete()
    return systems


@contextmanager
def watching_for_probe() -> Iterator[Callable[[], list[Finding]]]:
    """Listens to Sideman's output as a DAW would. Yields a function that says whether the probe note has come."""
    with ExitStack() as stack:
        ports = []
        for system in midi_systems():
            for name in filter(_DAEMONS_OUTPUT.match, system.inputs):
                port = rtmidi.MidiIn(APIS[system.api], name=_LOOKER, queue_size_limit=2**15)
                stack.callback(port.delete)
                # On Windows the DAW may have the port to itself.
                with suppress(rtmidi.RtMidiError, ValueError):
                    ports.append(port.open_port(port.get_ports().index(name)))
        yield lambda: [_round_trip_finding(any(map(_has_probe, ports)))] if ports else []


def _has_probe(port: rtmidi.MidiIn) -> bool:
    messages = (message for message, _ in iter(port.get_message, None))
    return any((message[0] & 0xF0, *message[1:]) == (NOTE_ON, *PROBE) for message in messages)


def _round_trip_finding(heard: bool) -> Finding:
    if heard:
        return Finding(OK, "round trip", "a request over OSC came back as a note on the MIDI port")
    return Finding(FIX, "round trip", "a note that was asked for never reached the MIDI port; restart the daemon")
