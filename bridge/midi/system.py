"""Finding a MIDI system that works."""

import gc
import sys
import time
from collections.abc import Collection
from contextlib import suppress

import rtmidi

from models.quiet import quiet_libraries

CLIENT = "Sideman"
APIS = {
    "alsa": rtmidi.API_LINUX_ALSA,
    "jack": rtmidi.API_UNIX_JACK,
    "coremidi": rtmidi.API_MACOSX_CORE,
    "winmm": rtmidi.API_WINDOWS_MM,
}
HAS_VIRTUAL_PORTS = sys.platform != "win32"
# Long enough for a JACK period at its largest, so that the last messages leave and the last callback returns.
SETTLE_S = 0.1


def open_client(wanted: str | None) -> tuple[str, rtmidi.MidiOut] | None:
    """The first system that answers (only `wanted`, if given), with an output client on it."""
    for name, api in APIS.items():
        if wanted in (None, name) and api in rtmidi.get_compiled_api():
            with suppress(rtmidi.RtMidiError), quiet_libraries():
                return name, rtmidi.MidiOut(api, name=CLIENT)
    return None


def close_ports(inputs: Collection[rtmidi.MidiIn], outputs: Collection[rtmidi.MidiOut] = ()) -> None:
    """Safe while messages arrive. A client lives, and keeps its name, until it is deleted like this."""
    # Cancelling frees the callback, which a thread that is waiting for the interpreter may be about to call.
    callbacks = gc.get_referents(*inputs)
    for port in inputs:
        port.cancel_callback()
    # Closing waits for that thread without letting it have the interpreter, so it must have finished.
    if inputs or outputs:
        time.sleep(SETTLE_S)
    for port in (*inputs, *outputs):
        port.close_port()
        port.delete()
    del callbacks
