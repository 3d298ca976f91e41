"""Which blocks of a template each pairing of modalities is scored by."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rgbd_app.errors import InputError
from rgbd_app.face.features.recipes import Recipe
from rgbd_app.imaging.frame import Use
from rgbd_app.model.encoder import Encoder, Projection
from rgbd_app.model.model import Model
from rgbd_app.model.template import ALL_PAIRINGS, Pairing, Term
from rgbd_app.model.training_settings import BLOCKS, parse_blocks


def blocks_of(recipe: Recipe) -> list[str]:
    """Return the blocks that a model of this recipe will have, before it is trained."""
    is_plain = recipe.embedding and not recipe.embedding.population
    has = {
        "outline": recipe.n_outline,
        "portrait": recipe.embedding and not is_plain,
        "texture": recipe.has_texture and not is_plain,
        "embedding": recipe.embedding,
    }
    return [name for name in BLOCKS if has.get(name, True)]


def check_blocks(chosen: Sequence[str] | None, present: Sequence[str], recipe: Recipe) -> None:
    if missing := [name for name in chosen or () if name not in present]:
        raise InputError(
            f"This model, with {recipe.name} features, has no {missing[0]} block; "
            f"choose from {', '.join(present)}."
        )


def equal_weights(
    encoders: Mapping[Use, Encoder], recipe: Recipe, chosen: Sequence[str] | None = None
) -> dict[Pairing, dict[Term, float]]:
    """Return the terms of each pairing's score with equal weights, as they are before fitting.

    A pairing has no terms if it can compare none of the `chosen` blocks.
    """
    check_blocks(chosen, [name for name in BLOCKS if name in encoders[Use.RGB].places], recipe)
    is_plain = isinstance(encoders[Use.RGB].embedding, Projection)

    def blocks(part: Pairing, whole: Pairing) -> list[str]:
        is_cross_modal = part.count(Use.DEPTH) == 1
        one, other = (encoders.get(use, encoders[Use.RGB]).places for use in part)
        shared = [name for name in chosen or BLOCKS if name in one and name in other]
        comparable = [name for name in shared if not (is_cross_modal and name == "detail")]
        if chosen:
            return comparable
        if not recipe.has_texture:
            return ["code"]  # the paper's features are scored as in the paper
        # Two pictures are compared by a plain embedding alone. Other blocks add little to it, and
        # suffer more from coverings and new cameras.
        if is_plain and whole.gallery.picture and whole.probe.picture and part.count(Use.DEPTH) < 2:
            return [] if is_cross_modal else ["embedding"]
        return comparable

    terms = {p: [Term(*part, b) for part in p.parts for b in blocks(part, p)] for p in ALL_PAIRINGS}
    return {pairing: {term: 1 / len(each) for term in each} for pairing, each in terms.items()}


def with_blocks(model: Model, blocks: Sequence[str] | None) -> Model:
    """Return `model` scoring by these blocks alone. It loses its thresholds, so it only ranks.

    The blocks keep their relative weights. In a pairing that gave them all a weight of 0, they get
    equal weights.
    """
    if (chosen := parse_blocks(blocks)) is None:
        return model
    weights = equal_weights(model.encoders, model.recipe, chosen)
    for pairing, terms in weights.items():
        kept = {term: model.weights[pairing].get(term, 0) for term in terms}
        if total := sum(kept.values()):
            weights[pairing] = {term: weight / total for term, weight in kept.items()}
    return replace(model, weights=weights, calibration={})
