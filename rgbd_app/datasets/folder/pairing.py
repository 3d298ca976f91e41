"""Which pictures make one frame: by name, else by time, else by what varies in their names."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from rgbd_app.datasets.folder.pictures import Picture, grouped
from rgbd_app.datasets.folder.times import nearest_pairs, ticks_in, times_in
from rgbd_app.datasets.understanding import Reason
from rgbd_app.datasets.words import DOUBTFUL_KINDS, Kind, is_picture
from rgbd_app.imaging.files import ARRAY_SUFFIXES

_LONGEST_TAG = 2  # as in 1_c.png and 1_d.png


@dataclass(eq=False)
class Shot:
    """The pictures of one frame, by kind. The first is the one that the frame is named after."""

    pictures: dict[Kind, Picture]

    @property
    def first(self) -> Picture:
        return next(iter(self.pictures.values()))


@dataclass
class Pairing:
    """`copies` gives, for a picture that is read, the one that is not. `leaps` are to be told."""

    shots: list[Shot] = field(default_factory=list)
    left_out: dict[str, Reason] = field(default_factory=dict)
    copies: dict[Picture, Picture] = field(default_factory=dict)
    leaps: list[tuple[Picture, Picture]] = field(default_factory=list)


def pair_up(pictures: Sequence[Picture], listed_times: Mapping[str, float]) -> Pairing:
    """Every picture comes to be in a shot or left out. Shots keep the order of `pictures`."""
    pairing = Pairing()
    by_kind = grouped(pictures, lambda picture: picture.kind)
    for picture in by_kind.get(Kind.OTHER, ()):
        pairing.left_out[picture.file] = Reason.CHOSEN if picture.is_chosen else Reason.NO_FRAME
    for kind in (Kind.COLOR, Kind.INFRARED, Kind.DEPTH):
        own = by_kind.get(kind, [])
        if kind is not Kind.COLOR:
            _join_sister_folders([shot.first for shot in pairing.shots], own, pairing)
        shots = grouped(pairing.shots, lambda shot: shot.first.place.names)
        own = _without_copies(own, pairing)
        for place, partners in grouped(own, lambda picture: picture.place.names).items():
            lone = _attach(shots.get(place, []), partners, listed_times, pairing)
            pairing.shots += [Shot({kind: picture}) for picture in lone]
    order = {picture: index for index, picture in enumerate(pictures)}
    pairing.shots.sort(key=lambda shot: order[shot.first])
    return pairing


def times_of(
    streams: Sequence[Sequence[Picture]], listed: Mapping[str, float]
) -> list[list[float]] | None:
    """Seconds for each picture of each stream, if all have a time."""
    if all(picture.file in listed for stream in streams for picture in stream):
        return [[listed[picture.file] for picture in stream] for stream in streams]
    stems = [[picture.stem for picture in stream] for stream in streams]
    times = list(filter(None, map(times_in, stems)))
    return times if len(times) == len(streams) else ticks_in(stems)


def _join_sister_folders(
    firsts: Sequence[Picture], partners: Sequence[Picture], pairing: Pairing
) -> None:
    """`cam0/` and `depth/`, or `rgb/` and `z/`, are one place if neither has another match."""
    ours = grouped(firsts, lambda picture: picture.place.names)
    theirs = grouped(partners, lambda picture: picture.place.names)
    lone: dict[tuple[tuple[str, ...], int | None], list[list[Picture]]] = {}
    for names, pictures in ours.items():
        lone.setdefault((names, None), []).append(pictures)
        for fork in range(len(names)) if names not in theirs else ():
            if pictures[0].place.kind is None or pictures[0].place.fork == fork:
                lone.setdefault((names[:fork] + names[fork + 1 :], fork), []).append(pictures)
    matches = []
    for names, pictures in theirs.items():
        found = [
            (joined, sisters, pictures)
            for joined, fork in (_ways_to_join(pictures[0]) if names not in ours else ())
            for sisters in lone.get((joined, fork), ())
            if not (pictures[0].place.has_own_name and sisters[0].place.has_own_name)
        ]
        matches += found if len(found) == 1 else []
    for rivals in grouped(matches, lambda match: id(match[1])).values():
        is_one_to_one = len(rivals) == 1 or rivals[0][0] == rivals[0][1][0].place.names
        for joined, sisters, pictures in rivals if is_one_to_one else ():
            if sisters[0].place.names != joined:
                pairing.leaps.append((sisters[0], pictures[0]))
            for picture in (*sisters, *pictures):
                picture.place = replace(picture.place, names=joined)


def _ways_to_join(picture: Picture) -> Iterator[tuple[tuple[str, ...], int | None]]:
    """The place without the folder that may stand for the picture's kind, and where that was."""
    place, names = picture.place, picture.place.names
    if place.fork is not None and not place.has_own_name:
        yield names, place.fork
    elif not picture.name.kind:
        for fork in range(len(names)) if place.fork is None else [place.fork]:
            joined = names[:fork] + names[fork + 1 :]
            yield from ((joined, fork), (joined, None))


def _without_copies(pictures: Sequence[Picture], pairing: Pairing) -> list[Picture]:
    """Of depth that was saved in several ways, the best. Each colour picture is a frame."""
    kept = []
    for copies in grouped(pictures, lambda picture: picture.key).values():
        best = copies
        if len(copies) > 1 and copies[0].kind is Kind.COLOR:
            best = [picture for picture in copies if not picture.is_raw] or copies
            best = [picture for picture in best if picture.is_aligned] or best
        elif len(copies) > 1:
            best = [max(copies, key=_worth)]
        for picture in copies:
            if picture not in best:
                pairing.left_out[picture.file] = Reason.SECOND_COPY
                pairing.copies[best[0]] = picture
        kept += best
    return kept


def _worth(picture: Picture) -> tuple[bool, ...]:
    if picture.kind is Kind.INFRARED:
        return not picture.is_raw, picture.is_aligned
    is_array = picture.suffix in ARRAY_SUFFIXES
    return picture.is_chosen, picture.is_wide, not picture.is_guess, picture.is_aligned, is_array


def _attach(
    shots: list[Shot], partners: list[Picture], listed_times: Mapping[str, float], pairing: Pairing
) -> list[Picture]:
    """Put the partners, which are of one kind and place, into shots. Returns those left over."""
    kind, all_partners = partners[0].kind, partners

    def lacking() -> tuple[list[Shot], list[Picture]]:
        taken = {shot.pictures.get(kind) for shot in shots}
        return (
            [shot for shot in shots if kind not in shot.pictures],
            [picture for picture in all_partners if picture not in taken],
        )

    def match(key: Callable[[Picture], Hashable], *, shares: bool = False) -> None:
        waiting, free = lacking()
        offers = grouped(free, key) if waiting else {}
        for wanted, takers in grouped(waiting if free else (), lambda s: key(s.first)).items():
            if len(offers.get(wanted, ())) == 1 and (shares or len(takers) == 1):
                for shot in takers:
                    shot.pictures[kind] = offers[wanted][0]

    if not shots:
        return partners
    firsts = [shot.first for shot in shots]
    are_listed = all(picture.file in listed_times for picture in (*firsts, *partners))
    if not are_listed:
        match(lambda picture: picture.name.words, shares=True)
        match(_plain_words)
    waiting, partners = lacking()
    if not (waiting and partners):
        return partners
    if times := times_of([firsts, all_partners], listed_times):
        free = set(partners)
        for ones, others in _streams_alike(firsts, all_partners):
            own_times = [times[0][i] for i in ones], [times[1][i] for i in others]
            for one, other in nearest_pairs(*own_times):
                if (partner := all_partners[others[other]]) in free:
                    shots[ones[one]].pictures.setdefault(kind, partner)
    elif len(waiting) == len(shots):
        keys = _varying_words(firsts) | _varying_words(partners)
        match(keys.__getitem__)
        paired = (shot for shot in shots if kind in shot.pictures)
        pairing.leaps += [(shot.first, shot.pictures[kind]) for shot in paired][:1]
    if not times:
        match(_untagged_words)
    return lacking()[1]


def _streams_alike(
    firsts: Sequence[Picture], partners: Sequence[Picture]
) -> list[tuple[Sequence[int], Sequence[int]]]:
    """Indices into both, apart for each take or camera whose words they share."""

    def by_words(pictures: Sequence[Picture]) -> dict[tuple[str, ...], list[int]]:
        words = [tuple(filter(str.isalpha, _plain_words(picture))) for picture in pictures]
        return grouped(range(len(pictures)), words.__getitem__)

    ours, theirs = by_words(firsts), by_words(partners)
    shared = [(ours[words], theirs[words]) for words in ours if words in theirs]
    return [*shared] or [(range(len(firsts)), range(len(partners)))]


def _plain_words(picture: Picture) -> tuple[str, ...]:
    """So that frame_007 is 7."""
    return tuple(word.lstrip("0") for word in picture.name.words if not is_picture(word))


def _untagged_words(picture: Picture) -> Hashable:
    """Without a first or last word that is too short to be a name. One must be left."""
    words = _plain_words(picture)
    if len(words) > 1 and _is_tag(words[-1]):
        return words[:-1]
    return words[1:] if len(words) > 1 and _is_tag(words[0]) and picture.is_guess else words


def _is_tag(word: str) -> bool:
    return word.isalpha() and (len(word) <= _LONGEST_TAG or word in (*DOUBTFUL_KINDS, "col", "tex"))


def _varying_words(stream: Sequence[Picture]) -> dict[Picture, Hashable]:
    """Each name without the words that all have in one position. A lone name keeps its numbers."""
    names = [_plain_words(picture) for picture in stream]
    if len(stream) == 1:
        numbers = tuple(word for word in names[0] if not word.isalpha())
        return {stream[0]: numbers if numbers or stream[0].is_guess else names[0]}
    fixed = {
        position
        for position in range(-min(map(len, names)), min(map(len, names)))
        if len({words[position] for words in names}) == 1
    }
    return {
        picture: tuple(word for at, word in enumerate(words) if not {at, at - len(words)} & fixed)
        for picture, words in zip(stream, names, strict=True)
    }
