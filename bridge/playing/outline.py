from typing import NamedTuple

from models.music.clip import Note
from models.music.key import Key
from models.music.meter import Meter


class Outline(NamedTuple):
    """What is known of a melody before its first note is whole."""

    key: Key | None
    meter: Meter
    length_beats: float
    remarks: tuple[str, ...] = ()
    # That note, with a guess at its length, so that it can be struck already.
    opening: Note | None = None
