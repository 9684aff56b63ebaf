"""What each genre, mood and instrument means: a learned label, or controls and the nearest learned style."""

from collections.abc import Collection
from dataclasses import dataclass, fields, replace

from models.melody.labels import FAMILIES, program_of
from models.melody.request import MelodyRequest


@dataclass(frozen=True)
class Style:
    """Defaults that the request's own controls win over."""

    genre: str | None = None
    # The chance of a minor key, where the key is left open.
    minor: float | None = None
    density: int | None = None
    register: int | None = None
    detached: bool | None = None
    louder: int | None = None

    def over(self, other: "Style") -> "Style":
        return replace(other, **{f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None})


GENRE_STYLES = {
    "pop": Style("pop", minor=0.4),
    "folk": Style("folk", minor=0.15),
    "world": Style("world", minor=0.2),
    "jazz": Style("jazz", minor=0.3),
    "blues": Style("blues", minor=0.3),
    "classical": Style("classical", minor=0.35),
    "soundtrack": Style("soundtrack", minor=0.75),
    "easylistening": Style("easylistening", minor=0.15),
    "electronic": Style("soundtrack", minor=1, density=6, detached=True),
    "dance": Style("pop", minor=1, density=5, detached=True, louder=8),
    "rock": Style("soundtrack", density=5, louder=10),
    "metal": Style("soundtrack", minor=1, density=7, register=3, louder=18),
    "alternative": Style("pop", minor=1, density=4),
    "poprock": Style("pop", density=5, louder=8),
    "instrumentalpop": Style("pop", register=5),
    "popfolk": Style("folk", density=4),
    "country": Style("folk", minor=0, density=4),
    "reggae": Style("pop", density=4, detached=True),
    "latin": Style("jazz", density=5, detached=True),
    "experimental": Style("jazz"),
    "ambient": Style("classical", density=1, louder=-20),
    "newage": Style("pop", density=2, register=5, louder=-14),
}
MOOD_STYLES = {
    "melodic": Style("pop", density=4),
    "happy": Style(minor=0, density=5, detached=True),
    "film": Style("classical", density=3),
    "christmas": Style("easylistening", minor=0, density=3),
    "relaxing": Style(minor=0, density=3, louder=-14),
    "energetic": Style(density=6, detached=True, louder=12),
    "meditative": Style("classical", density=1, louder=-20),
    "dark": Style(minor=1, register=4, louder=-6),
    "love": Style("pop", density=4, louder=-8),
    "space": Style("soundtrack", density=1, register=6, louder=-12),
    "slow": Style(density=2),
    "corporate": Style("pop", minor=0, density=4, detached=True),
    "epic": Style("classical", minor=1, density=3, louder=16),
    "game": Style("soundtrack"),
    "motivational": Style("pop", minor=0, density=5, louder=8),
    "inspiring": Style("pop", minor=0, density=4, register=5),
}
# Improvised styles are less predictable than tunes, and lose their leaps and rhythms if sampled as tightly.
LOOSENESS = {
    "jazz": 1.0,
    "blues": 1.0,
    "soundtrack": 0.7,
    "classical": 0.6,
    "pop": 0.3,
    "easylistening": 0.3,
    "folk": 0.3,
}
# Set so that each genre has about as many sixteenths as its training melodies.
SIXTEENTHS_FAVOUR = {"folk": 0.4, "jazz": 0.2, "blues": 0.3, "classical": 0.15}
# Likewise for each size of interval.
INTERVAL_FAVOUR = {
    "lead jazz": {0: -0.9, 1: 0.25, 2: -0.3, 6: 0.4, 7: 0.3},
    "lead blues": {0: -0.7, 1: 0.2, 2: -0.3, 6: 0.4},
    "lead soundtrack": {0: 0.1, 1: -0.4, 2: -0.55, 3: -0.3, 7: 0.4, 12: 0.6},
    "lead classical": {0: -0.15, 1: 0.25, 2: -0.2, 12: 0.6},
    "lead easylistening": {1: 0.25, 2: -0.2, 3: 0.15},
    # A walking bass moves on. The lines that it learned from give a held note again on each beat.
    "bass jazz": {0: -2.5},
    "bass blues": {0: -2.5},
}
# The chance that a phrase is made to begin as an earlier one did. Set so that each genre repeats about as many bars
# as its training melodies. A solo has no reprise.
REPRISE_CHANCE = {
    None: 0.2, "pop": 0.2, "folk": 0.25, "world": 0.3, "classical": 0.02, "easylistening": 0.02, "soundtrack": 0.5,
}  # fmt: skip
_PLAIN = Style(minor=0.35, detached=False, louder=0)
_FALLBACK_GENRE = "pop"
_BASS_PROGRAM, _BASS_RANGE, _PIANO_RANGE = 33, (28, 60), (21, 108)
_FAMILY_RANGES = {
    "chromatic percussion": (53, 96), "guitar": (40, 84), "bass": _BASS_RANGE, "pipe": (60, 96), "ethnic": (48, 91),
}  # fmt: skip
# Comfortable sounding ranges, by General MIDI program.
_PROGRAM_RANGES = {
    40: (55, 96), 41: (48, 84), 42: (36, 76), 43: (28, 60), 47: (38, 57), 52: (48, 79), 53: (48, 79), 56: (54, 84),
    57: (40, 72), 58: (28, 58), 59: (54, 82), 60: (41, 77), 64: (56, 87), 65: (49, 80), 66: (44, 75), 67: (36, 68),
    68: (58, 89), 69: (52, 81), 70: (34, 72), 71: (50, 91), 72: (74, 105), 110: (55, 91),
}  # fmt: skip


@dataclass(frozen=True)
class Voice:
    """A request's labels, worked out."""

    style: Style
    # For the header, where they were learned.
    mood: str | None
    header_program: int | None
    program: int | None
    usual_range: tuple[int, int]
    remarks: tuple[str, ...]


def _in_words(style: Style, request: MelodyRequest) -> str:
    """The parts of a style that the request leaves room for."""
    is_lead = request.role == "lead"
    words = (
        style.genre and f"the {style.genre} style",
        style.minor in (0, 1)
        and not (request.key or request.chords)
        and f"a {'minor' if style.minor else 'major'} key",
        style.density and not request.density and f"density {style.density}",
        style.register and not request.register and is_lead and f"register {style.register}",
        style.detached and "detached notes",
        style.louder and request.dynamics == "expressive" and ("louder notes" if style.louder > 0 else "softer notes"),
    )
    return ", ".join(word for word in words if word) or "nothing that the other controls leave open"


def voice_for(request: MelodyRequest, learned_labels: Collection[str]) -> Voice:
    """`learned_labels` holds, for example, "lead folk" and "bass jazz"."""

    def learned(label: str | None) -> bool:
        return f"{request.role} {label}" in learned_labels

    def account(control: str, label: str, style: Style) -> str:
        return f"{control} {label} is " + ("learned" if learned(label) else f"mapped to {_in_words(style, request)}")

    def usable(style: Style) -> Style:
        known = style.genre is None or learned(style.genre)
        return style if known else replace(style, genre=_FALLBACK_GENRE if learned(_FALLBACK_GENRE) else None)

    style, remarks = _PLAIN, []
    if request.genre:
        style = usable(GENRE_STYLES[request.genre])
        style = Style(request.genre, style.minor) if learned(request.genre) else style
        remarks.append(account("genre", request.genre, style))
    if request.mood:
        mood = Style() if learned(request.mood) else usable(MOOD_STYLES[request.mood])
        mood = replace(mood, genre=None) if request.genre else mood
        remarks.append(account("mood", request.mood, mood))
        style = mood.over(style)
    is_bass = request.role == "bass"
    style = replace(style.over(_PLAIN), register=None if is_bass else style.register)
    program, header_program = (_BASS_PROGRAM if is_bass else None), None
    low, high = _BASS_RANGE if is_bass else _PIANO_RANGE
    if request.instrument:
        program = program_of(request.instrument)
        family = FAMILIES[program // 8]
        low, high = _PROGRAM_RANGES.get(program) or _FAMILY_RANGES.get(family, (low, high))
        # In the data each family goes with one genre, so naming both would blend two styles.
        header_program = program if learned(family) and not style.genre else None
        effect = f"is learned as the {family} family, with" if header_program is not None else "is mapped to"
        remarks.append(f"instrument {request.instrument} {effect} program {program + 1} and pitches {low} to {high}")
    mood_label = request.mood if learned(request.mood) else None
    return Voice(style, mood_label, header_program, program, (low, high), tuple(remarks))
