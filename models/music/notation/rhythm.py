"""Writes one voice of one bar so that the beats show: ties, dots, rests, triplets and beams."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import accumulate, groupby, pairwise

from models.music.meter import Meter
from models.music.notation.score import Bar, Entry, bar_ticks, is_compound, pulses
from models.music.notation.values import PLAIN, QUARTER, SHORTEST, WHOLE, WRITTEN, Value

Span = tuple[int, int]


@cache
def _beat_edges(meter: Meter) -> tuple[int, ...]:
    return tuple(accumulate(pulses(meter), initial=0))


def _divide(span: Span, beats: Sequence[int]) -> list[int]:
    """The edges of a span's parts, one level down the metrical tree."""
    low, high = span
    inner = [edge for edge in beats if low <= edge <= high]
    if len(inner) > 4:
        return [low, inner[len(inner) // 2], high]
    if len(inner) > 2:
        return inner
    parts = 3 if (high - low) % 9 == 0 else 2
    return list(range(low, high + 1, (high - low) // parts))


def _is_familiar(piece: Span, edges: Sequence[int], beats: Sequence[int]) -> bool:
    """Whether players know this note across an edge as one shape: dotted or syncopated."""
    for low, middle, high in zip(edges, edges[1:], edges[2:], strict=False):
        half, rest = divmod(middle - low, 2)
        halves = len(_divide((low, middle), beats)) == 3
        if rest or not halves or middle - low != high - middle:
            continue
        if piece in ((low, high - half), (low + half, high), (low + half, high - half)):
            return True
    return False


def _split(piece: Span, span: Span, beats: Sequence[int], rest: bool) -> list[int]:
    """The lengths in which `piece`, which lies within `span`, is written."""
    start, end = piece
    if piece == span and end - start in WRITTEN:
        return [end - start]
    edges = _divide(span, beats)
    crossed = [edge for edge in edges if start < edge < end]
    if not crossed:
        index = bisect_right(edges, start)
        return _split(piece, (edges[index - 1], edges[index]), beats, rest)
    aligned = start in edges and end in edges
    if end - start in WRITTEN:
        familiar = aligned or _is_familiar(piece, edges, beats)
        opens_a_beat = start == span[0] and not any(start < beat < span[1] for beat in beats)
        if familiar and (opens_a_beat or not rest):
            return [end - start]
    cut = crossed[-1] if start in edges and not rest else crossed[0]
    return _split((start, cut), span, beats, rest) + _split((cut, end), span, beats, rest)


def _triplets(span: Span, cuts: Sequence[int], beats: Sequence[int]) -> Iterator[Span]:
    """The spans that carry a triplet bracket, given where notes and rests begin."""
    low, high = span
    inner = [cut - low for cut in cuts if low < cut < high]
    if not any(cut % SHORTEST for cut in inner):
        return
    size = high - low
    if size in PLAIN and size <= WHOLE:
        thirds = all(cut % (size // 3) == 0 for cut in inner)
        finer = size <= QUARTER and size // 2 not in inner
        if thirds or finer:
            yield span
            return
    for part in pairwise(_divide(span, beats)):
        yield from _triplets(part, cuts, beats)


def write_voice(bar: Bar, held: Sequence[tuple[Entry, int]] = ()) -> list[Entry]:
    """Fills a bar with rests and with `held`: entries whose values are yet unknown, each with its end."""
    beats = _beat_edges(bar.meter)
    whole_bar = (0, bar_ticks(bar.meter))
    starting = {entry.start - bar.downbeat: entry for entry, _ in held}
    cuts = sorted({bar.skipped, whole_bar[1], *starting, *(end - bar.downbeat for _, end in held)})
    triplets = list(_triplets(whole_bar, cuts, beats))
    brackets = {edge for triplet in triplets for edge in triplet}
    entries: list[Entry] = []
    for start, end in pairwise(cuts):
        source = starting.get(start) or Entry(0, PLAIN[QUARTER])
        values = [
            value
            for piece in pairwise([start, *sorted(b for b in brackets if start < b < end), end])
            for value in _values(piece, whole_bar, beats, triplets, not source.pitches)
        ]
        at = start
        for value in values:
            entries.append(
                replace(
                    source,
                    start=bar.downbeat + at,
                    value=value,
                    tied_from=source.tied_from or bool(source.pitches and at > start),
                    tied_to=source.tied_to or bool(source.pitches and at + value.ticks < end),
                    staccato=source.staccato and at + value.ticks == end,
                    opens_triplet=value.triplet and at in brackets,
                    closes_triplet=value.triplet and at + value.ticks in brackets,
                )
            )
            at += value.ticks
    for group in _beam_groups(bar, entries):
        _beam(group)
    return entries


def _values(piece: Span, whole_bar: Span, beats: Sequence[int], triplets: Sequence[Span], rest: bool) -> list[Value]:
    for low, high in triplets:
        if low <= piece[0] < high:
            written = ((piece[0] - low) * 3 // 2, (piece[1] - low) * 3 // 2)
            lengths = _split(written, (0, (high - low) * 3 // 2), (), rest)
            return [replace(WRITTEN[length], triplet=True) for length in lengths]
    return [WRITTEN[length] for length in _split(piece, whole_bar, beats, rest)]


def _beam_groups(bar: Bar, entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Runs of flagged notes within a beat; plain eighths also join across weak beats."""
    edges = list(_beat_edges(bar.meter))
    wide = {(4, 4): 2, (2, 2): 1, (3, 4): 3}.get((bar.meter.top, bar.meter.bottom))
    if bar.meter.bottom <= 2 and not is_compound(bar.meter):
        edges = list(range(0, edges[-1] + 1, QUARTER))
    if wide:
        for low, high in pairwise(_beat_edges(bar.meter)[::wide]):
            inside = [entry for entry in entries if low <= entry.start - bar.downbeat < high]
            eighths = [e for e in inside if e.pitches and e.value == PLAIN[QUARTER // 2]]
            if len(eighths) * QUARTER // 2 == high - low:
                edges = [edge for edge in edges if not low < edge < high]

    def group_of(entry: Entry) -> int:
        beamable = entry.pitches and entry.value.flags
        return bisect_right(edges, entry.start - bar.downbeat) if beamable else 0

    for beat, run in groupby(entries, group_of):
        if len(group := list(run)) > 1 and beat:
            yield group


def _beam(group: Sequence[Entry]) -> None:
    flags = [0, *(entry.value.flags for entry in group), 0]
    for entry, before, after in zip(group, flags, flags[2:], strict=False):
        hook = "backward hook" if before else "forward hook"
        kinds = {(True, True): "continue", (False, True): "begin", (True, False): "end"}
        entry.beams = tuple(kinds.get((before > level, after > level), hook) for level in range(entry.value.flags))
