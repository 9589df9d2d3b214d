"""The default de-occluder: it learns a face while that is clear, and fills it in while it is covered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2

from streamface.arrays import F32
from streamface.face import Face
from streamface.geometry import sample
from streamface.stages.deocclusion import eyewear, grid, mask
from streamface.stages.deocclusion.gallery import Gallery
from streamface.stages.deocclusion.general import GeneralModel
from streamface.stages.deocclusion.known import known_mask
from streamface.stages.deocclusion.mending import Mending, mend
from streamface.stages.deocclusion.recollection import Recollection
from streamface.stages.deocclusion.segmenter import Segmenter
from streamface.stages.deocclusion.view import View

SMALLEST = 8  # source pixels between the eyes; in less, an occluder cannot be told from the face
_QUARANTINE = 3  # clear frames that must follow a view before it is learned
_BOLDNESS = 0.6  # raises every chance where the track has a memory: a needless fill then costs little
_IN_FRAME = 0.9  # of a view that is learned


@dataclass(frozen=True, eq=False)
class State:
    references: tuple[View, ...] = ()
    gallery: Gallery | None = None
    waiting: View | None = None  # to be learned
    waited: int = 0
    chance: F32 | None = None  # the segmenter's, steadied
    mending: Mending | None = None  # while the face stays covered


class Deoccluder:
    """`what` is "auto", "glasses", or a known mask. One thread may use it at a time."""

    def __init__(self, folder: Path | None, what: str | Path) -> None:
        self._what = what
        self._known = None if what in ("auto", "glasses") else known_mask(what)
        self._segmenter = Segmenter.load(folder)
        self._general = GeneralModel.load(folder)

    @staticmethod
    def introduce(references: Sequence[Face]) -> State:
        """The first state of a track whose person is known from these clear faces."""
        return State(references=tuple(map(View.of, references)))

    def apply(self, face: Face, previous: State | None) -> tuple[Face, State]:
        state, untouched = previous or State(), replace(face, done={**face.done, "filled": 0})
        if face.size < SMALLEST and not self._known:
            return untouched, State(state.references, state.gallery)
        view, last = View.of(face), state.mending
        inside = sample(face.inside, grid.GRID.to(face.layout), grid.GRID.size, cv2.INTER_NEAREST)
        recollection = None
        if last and last.recollection:
            recollection = last.recollection.followed(view, 1 - last.hidden)
        elif state.gallery:
            recollection = Recollection.of_clear(state.gallery, view)

        hidden: F32 | None
        if self._known:
            hidden, chance = self._known(face), None
        else:
            hidden, chance = self._search(view, recollection, inside, state)

        if hidden is None or not hidden.any():
            state = replace(state, chance=chance, mending=None)
            # Only `auto` knows that a face is bare.
            is_clear = self._what == "auto" and chance is not None and mask.is_clear(chance)
            is_whole = grid.share(inside) >= _IN_FRAME
            return untouched, _learn(state, view) if is_clear and is_whole else replace(state, waiting=None)

        mending = mend(
            view, hidden, recollection, self._general, state.references, last, is_exact=bool(self._known)
        )
        state = replace(state, waiting=None, chance=chance, mending=mending)
        if not mending.strength:
            return untouched, state
        done = {"steps": mending.steps, "trust": round(mending.trust, 2)}
        shown = mending.strength * mending.painted * inside
        return grid.filled_in(face, mending.pixels, shown, **done), state

    def _search(
        self, view: View, recollection: Recollection | None, inside: F32, state: State
    ) -> tuple[F32 | None, F32]:
        """Return the mask, if anything is hidden, and the chances that it came from.

        A memory that does not fit the face makes it look covered, so then the search does without.
        """
        last = state.mending
        expected = recollection.vector() if recollection and (not last or last.trust) else None
        occluder, frames = (chance * inside for chance in self._segmenter(view.vector, expected))
        occluder, frames = eyewear.spared(occluder, frames, view.planes[0], is_guess=not state.gallery)
        known = last.hidden if last else None
        if self._what == "glasses":
            frames = mask.steadied(frames, state.chance)
            dark_lenses = mask.occluders(occluder, view.face, known)
            return eyewear.mask_of(frames, dark_lenses, was_seen=bool(last)), frames
        occluder = mask.steadied(occluder if expected is None else occluder**_BOLDNESS, state.chance)
        hidden = mask.occluders(occluder, view.face, known)
        if hidden is not None and not recollection and eyewear.is_one_lens(hidden):
            return None, occluder
        if hidden is None or last or not recollection:
            return hidden, occluder
        fits = recollection.fitted(view, 1 - hidden).trust(view, 1 - hidden) > 0
        return (hidden, occluder) if fits else self._search(view, None, inside, state)


def _learn(state: State, view: View) -> State:
    """An occluder is noticed a frame or two after its edge arrives, so a view waits before it is learned."""
    if state.waiting is None:
        return replace(state, waiting=view, waited=1)
    if state.waited < _QUARANTINE:
        return replace(state, waited=state.waited + 1)
    gallery = state.gallery.with_view(state.waiting) if state.gallery else Gallery.of((state.waiting,))
    return replace(state, gallery=gallery, waiting=view, waited=1)
