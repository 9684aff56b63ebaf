from dataclasses import dataclass, field

from models.music.chords import Chord, Progression
from models.music.key import Key
from models.music.meter import Meter


@dataclass(frozen=True)
class MelodyRequest:
    """Named as the controls are. None leaves the choice to the model."""

    key: Key | None = None
    lock: str = "scale"
    bars: int = 4
    bpm: float = 120.0
    meter: Meter = field(default_factory=Meter)
    density: int | None = None
    register: int | None = None
    low: int | None = None
    high: int | None = None
    genre: str | None = None
    mood: str | None = None
    instrument: str | None = None
    chords: Progression | None = None
    role: str = "lead"
    triplets: bool | None = None
    temperature: float = 0.9
    top_p: float = 0.92
    seed: int = 0
    copy_check: bool = True
    swing: float = 0.0
    dynamics: str = "expressive"
    velocity: int = 96
    loop: bool = False
    amount: float = 0.5
    from_bar: int | None = None
    to_bar: int | None = None
    # Not a control: the first note falls on the first place that it can, as an answer begins on its downbeat.
    enters_at_once: bool = False
    # Not a control: with no key, the mode to play on the tonic that is found.
    mode: str | None = None

    def allowed_tones(self, key: Key, chord: Chord | None) -> frozenset[int]:
        """The pitch classes that `lock` leaves."""
        if self.lock == "off":
            return frozenset(range(12))
        if chord is None:
            return key.pitch_classes
        if self.lock == "chord":
            return chord.pitch_classes
        return chord.in_scale(key.pitch_classes, bluesy=self.genre == "blues")
