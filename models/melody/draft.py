from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import count

from models.music.clip import Clip, Note
from models.music.key import Key


class Draft:
    """A clip that is written as it is read. Iterating gives its final notes in time order, and can be repeated."""

    def __init__(
        self, blank: Clip, key: Key, notes: Iterable[Note], remarks: Sequence[str], *, announced: bool = False
    ) -> None:
        """If `announced`, the first of `notes` is only the `opening`."""
        self.key, self.meter, self.length_beats = key, blank.meter, blank.length
        self.remarks = list(remarks)
        self._blank, self._coming = blank, iter(notes)
        self._notes: list[Note] = []
        self._announced = announced

    @cached_property
    def opening(self) -> Note | None:
        """The first note with only a guess at its length, which can be had two passes of the network sooner."""
        return next(self._coming) if self._announced else None

    def __iter__(self) -> Iterator[Note]:
        _ = self.opening
        for index in count():
            if index == len(self._notes):
                note = next(self._coming, None)
                if note is None:
                    return
                self._notes.append(note)
            yield self._notes[index]

    def clip(self) -> Clip:
        return replace(self._blank, notes=tuple(self), key=self.key)
