from pathlib import Path

from models.audio import AUDIO_SUFFIXES
from models.errors import BadInput
from models.music.notation.options import FORMATS


def require_midi_name(path: Path) -> None:
    """MIDI under the name of a recording or a score would open nowhere."""
    suffix = path.suffix.lower()
    if suffix in AUDIO_SUFFIXES:
        raise BadInput(f"the output is MIDI, but {path} is the name of a recording")
    if suffix[1:] in (*FORMATS, "xml"):
        raise BadInput(f"the output is MIDI, but {path} is the name of a score; 'sideman score' makes one from MIDI")
