"""The virtual ports, and the ports that the user named, which may come and go."""

import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any

import rtmidi

from bridge.midi.jack_watch import JackWatch
from bridge.midi.system import APIS, CLIENT, HAS_VIRTUAL_PORTS, SETTLE_S, close_ports, open_client
from bridge.options import NamedInput, ServeOptions
from models.quiet import quiet_libraries

# CoreMIDI shows a port without its client's name, and on Windows these are the loopback ports to look for.
OUT_NAME, IN_NAME = ("out", "in") if sys.platform == "linux" else (f"{CLIENT} out", f"{CLIENT} in")
_OUR_OWN = re.compile(rf"{CLIENT}(-\d+)?:|{CLIENT} (in|out)$") if HAS_VIRTUAL_PORTS else re.compile("$^")
_INPUT_TRIES = 3

# Called on the MIDI system's thread with port, role, message, arrival time, and how far JACK's time has fallen
# behind. It must only hand over.
Receive = Callable[[str, str, Sequence[int], float, float], None]


class Ports:
    """`send` may be called from one thread while `refresh` and `close` are called from another."""

    def __init__(
        self, options: ServeOptions, receive: Receive, lost: Callable[[str], None], say: Callable[[str], None]
    ) -> None:
        self._wanted_api = options.midi_api
        self._wanted_out = options.midi_out or (() if HAS_VIRTUAL_PORTS else (OUT_NAME,))
        self._wanted_in = options.midi_in + (() if HAS_VIRTUAL_PORTS else (NamedInput(IN_NAME),))
        self._receive, self._lost, self._say = receive, lost, say
        self.api: str | None = None
        # By the name that was asked for. The dicts are replaced, never changed, so `send` needs no lock.
        self.outputs: dict[str, Any] = {}
        self.inputs: dict[str, Any] = {}
        self._found_as: dict[tuple[str, str], str] = {}
        self._listers: dict[str, Any] = {}
        self._jack: JackWatch | None = None
        self._reported: set[str] = set()

    def send(self, message: Sequence[int]) -> None:
        # With no server to drain its queue, RtMidi would spin for ever once that is full.
        if not (self._jack and self._jack.server_gone.is_set()):
            for output in self.outputs.values():
                with suppress(rtmidi.RtMidiError):  # An unplugged port is noticed by the next refresh.
                    output.send_message(message)

    def refresh(self) -> None:
        """Open whatever is wanted and has appeared; let go of whatever has gone."""
        if self._jack and self._jack.server_gone.is_set():
            self.close()
            self._say_once("system", "The JACK server has gone; the MIDI ports will return when it does.")
        if self.api is None and not self._open_system():
            missing = f"{self._wanted_api.upper()} is not running" if self._wanted_api else "No MIDI system was found"
            self._say_once("system", f"{missing}, so there is no MIDI port; clips are still made and saved.")
            return
        for name in self._wanted_out:
            before = self.outputs
            self.outputs = self._follow("output", name, before, lambda: rtmidi.MidiOut(self._api, CLIENT))
            close_ports((), [before[gone] for gone in before.keys() - self.outputs.keys()])
        for name, role in self._wanted_in:
            self.inputs = self._follow("input", name, self.inputs, lambda n=name, r=role: self._new_input(n, r))  # type: ignore[misc]

    def close(self) -> None:
        outputs, inputs = self.outputs, self.inputs
        self.api, self.outputs, self.inputs = None, {}, {}
        self._found_as.clear()
        self._listers.clear()
        with quiet_libraries():
            self._let_go(inputs, outputs)
            if self._jack:
                self._jack.close()
        self._jack = None

    @property
    def _api(self) -> int:
        return int(APIS[str(self.api)])

    def _open_system(self) -> bool:
        opened = open_client(self._wanted_api)
        if opened is None:
            return False
        self.api, output = opened
        # JACK refuses a client while a namesake is being opened, even on another server.
        for _ in range(_INPUT_TRIES):
            with suppress(rtmidi.RtMidiError), quiet_libraries():
                self._listers = {"output": output, "input": self._new_input(IN_NAME, "player")}
                break
            time.sleep(SETTLE_S)
        else:
            self.api = None
            output.delete()
            return False
        if HAS_VIRTUAL_PORTS:
            output.open_virtual_port(OUT_NAME)
            self._listers["input"].open_virtual_port(IN_NAME)
            self.outputs, self.inputs = {OUT_NAME: output}, {IN_NAME: self._listers["input"]}
        self._jack = JackWatch() if self.api == "jack" else None
        self._say_back("system", f"The MIDI ports are open on {self.api}.")
        return True

    def _new_input(self, name: str, role: str) -> Any:
        port = rtmidi.MidiIn(self._api, CLIENT)
        port.ignore_types(timing=False)

        def heard(event: tuple[list[int], float], _: object) -> None:
            now, jack = time.perf_counter(), self._jack
            self._receive(name, role, event[0], now, now - jack.cycle_s() if jack else 0.0)

        port.set_callback(heard)
        return port

    def _follow(self, side: str, name: str, ports: dict[str, Any], make: Callable[[], Any]) -> dict[str, Any]:
        """`ports`, with the one called `name` opened or dropped to match what is plugged in."""
        present: list[str] = self._listers[side].get_ports()
        topic = f"{side} {name}"
        if (side, name) in self._found_as:
            if any(_same_device(self._found_as[side, name], other) for other in present):
                return ports
            del self._found_as[side, name]
            if side == "input":
                self._let_go({name: ports[name]}, {})
            self._say_once(topic, f"MIDI {side} {name!r} has gone; it will be used again when it returns.")
            return {other: port for other, port in ports.items() if other != name}
        others = [other for other in present if not _OUR_OWN.match(other)]
        found = next((other for other in others if name.casefold() in other.casefold()), None)
        if found is None:
            self._say_once(topic, f"No MIDI {side} is called {name!r} yet; there are: {', '.join(others) or 'none'}.")
            return ports
        try:
            with ExitStack() as unless_opened:
                port = make()
                unless_opened.callback(port.delete)
                port.open_port(present.index(found), f"{side}-{len(ports)}")
                unless_opened.pop_all()
        except rtmidi.RtMidiError:
            self._say_once(topic, f"MIDI {side} {found!r} will not open; another program may be using it.")
            return ports
        self._found_as[side, name] = found
        self._say_back(topic, f"MIDI {side} {found!r} is connected.")
        return {**ports, name: port}

    def _let_go(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> None:
        close_ports(inputs.values(), outputs.values())
        for name in inputs:
            self._lost(name)

    def _say_once(self, topic: str, sentence: str) -> None:
        if topic not in self._reported:
            self._reported.add(topic)
            self._say(sentence)

    def _say_back(self, topic: str, sentence: str) -> None:
        if topic in self._reported:
            self._reported.remove(topic)
            self._say(sentence)


def _same_device(name: str, other: str) -> bool:
    """Windows ends a port's name with its place in the list, which changes when another is unplugged."""
    return name == other or (not HAS_VIRTUAL_PORTS and name.rsplit(" ", 1)[0] == other.rsplit(" ", 1)[0])
