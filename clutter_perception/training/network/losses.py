"""The training losses."""

import torch
from torch import Tensor
from torch.nn import functional

from ...model.network import (
    CENTRE_OFFSET,
    EMBEDDING_STRIDE,
    IDENTITY,
    KINDS,
    LOG_RADIUS,
    MAP_STRIDE,
    SAME_OBJECT_LOGIT,
    VOTE_CELLS,
)

_WEIGHTS = {
    "kinds": 1.0,
    "boundary": 4.0,
    "outline": 0.6,
    "support": 0.25,
    "transparent": 1.0,
    "votes": 0.4,
    "pairs": 1.0,
}


def losses(logits: Tensor, embedding: Tensor, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weighted terms. `targets` holds the fields of `Targets`, each stacked over the batch."""
    terms = _map_losses(functional.pixel_shuffle(logits.contiguous().float(), EMBEDDING_STRIDE // MAP_STRIDE), targets)
    terms |= _embedding_losses(embedding, targets)
    return {name: _WEIGHTS[name] * term for name, term in terms.items()}


def _map_losses(logits: Tensor, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    kinds, binary = logits.split([len(KINDS), logits.shape[1] - len(KINDS)], 1)
    weights, wanted = targets["weights"], targets["binary"]
    allowed = (kinds.softmax(1) * targets["kinds"]).sum(1)  # a label may leave two kinds open
    entropies = functional.binary_cross_entropy_with_logits(binary, wanted, weights[:, 1:], reduction="none")
    boundary, support, transparent = entropies.mean((0, 2, 3))
    # Dice's loss keeps faint outlines from fading into the many cells that have none.
    said, true, weight = binary[:, 0].sigmoid(), wanted[:, 0], weights[:, 1]
    outline = (weight * (said - true).square()).sum() / ((weight * (said.square() + true.square())).sum() + 1)
    return {
        "kinds": -(weights[:, 0] * (allowed + 1e-6).log()).mean(),
        "boundary": boundary,
        "outline": outline,
        "support": support,
        "transparent": transparent,
    }


def _embedding_losses(embedding: Tensor, targets: dict[str, Tensor]) -> dict[str, Tensor]:
    """Each point votes for its object's centre and radius, and each pair tells whether it is of one object."""
    points, votes, trust = targets["points"], targets["votes"], targets["trust"][:, None]
    width, channels = embedding.shape[3], embedding.shape[1]
    said = embedding.permute(0, 2, 3, 1).flatten(1, 2).gather(1, points[..., None].expand(-1, -1, channels)).float()
    radius = votes[..., LOG_RADIUS].exp()
    miss = ((said[..., CENTRE_OFFSET] - votes[..., CENTRE_OFFSET]).square().sum(2) + 1e-3).sqrt() / (radius + 0.25)
    miss = miss + 0.5 * (said[..., LOG_RADIUS] - votes[..., LOG_RADIUS]).abs()

    places = torch.stack([points % width, points // width], 2) * (EMBEDDING_STRIDE / VOTE_CELLS)
    inverse_radius = (-said[..., LOG_RADIUS].clamp(-2, 3)).exp()
    apart = _squared_distances(places + said[..., CENTRE_OFFSET]) * _outer(inverse_radius)
    logits = SAME_OBJECT_LOGIT - apart - _squared_distances(said[..., IDENTITY])
    same = (targets["segments"][:, :, None] == targets["segments"][:, None]).float()
    near = 1 / (1 + _squared_distances(places) * _outer(1 / radius) / 9)  # distant pairs are easy
    weight = torch.maximum(near, same)
    weight *= trust[..., None] / weight.mean((1, 2), keepdim=True)
    pairs = functional.binary_cross_entropy_with_logits(logits, same, weight)
    return {"votes": (trust * miss).mean(), "pairs": pairs}


def _outer(x: Tensor) -> Tensor:
    return x[:, :, None] * x[:, None]


def _squared_distances(x: Tensor) -> Tensor:
    """(N, P, D) to (N, P, P)."""
    squares = x.square().sum(2)
    return torch.baddbmm(squares[:, :, None] + squares[:, None], x, x.transpose(1, 2), alpha=-2)
