"""Which shapes a scene draws, and how often."""

from collections.abc import Callable

import numpy as np

from . import goods, tools, toys
from .finishes import BLACK, Finishes
from .meshes import Mesh

Family = Callable[[Finishes], Mesh]

GOODS: dict[Family, float] = {
    goods.box: 5,
    goods.cereal_box: 3.5,
    goods.parcel: 1.2,
    goods.brick: 2,
    goods.book: 1.5,
    goods.flat_thing: 2,
    goods.tin: 2.2,
    goods.can: 4,
    goods.bottle: 4.5,
    goods.drink_carton: 1,
    goods.cup: 2,
    goods.mug: 2,
    goods.bowl: 2,
    goods.glassware: 1.3,
    goods.fruit: 2.5,
    goods.banana: 1.5,
    goods.bag: 3.5,
    goods.bundle: 1.2,
    goods.squeeze_tube: 1,
    goods.blister_pack: 2,
    goods.tape_roll: 1,
    goods.wrapped: 0.8,
    goods.keyboard: 0.4,
}
ODDMENTS: dict[Family, float] = {
    tools.screwdriver: 1.2,
    tools.pen: 2.2,
    tools.hammer: 1.2,
    tools.utensil: 1.5,
    tools.scissors: 1.2,
    tools.clamp: 1.7,
    tools.drill: 1.5,
    tools.machine_part: 1.7,
    toys.animal: 2.2,
    toys.soft_toy: 2,
    toys.winged: 1.2,
    toys.vehicle: 1,
    toys.blob: 2,
    toys.turned_piece: 1.5,
    toys.chain: 5,
    toys.glove: 0.6,
    tools.wire_frame: 0.8,
}
PACKABLE: tuple[Family, ...] = (
    (goods.box,) * 4 + (goods.cereal_box,) * 3 + (goods.parcel, goods.brick, goods.book, goods.tin, goods.can)
)
PACKABLE += (goods.can, goods.bottle, goods.drink_carton, goods.cup)
HELD_OUT: tuple[Family, ...] = (tools.pipe_fitting, tools.dumbbell, toys.starfish, toys.teapot, toys.wedge)
SHAPES = ("training", "held_out")
_BLACK_SHARE = 0.015
_GLASSY_SHARE = 0.06  # of scenes, in which many things are of glass


class Catalogue:
    """Draws the objects of one scene, which may favour goods or oddments, small things or large.

    Objects are a little larger in a view of greater `breadth`, in metres.
    """

    def __init__(self, paint: Finishes, shapes: str, breadth: float) -> None:
        rng = paint.rng
        self.paint, self.held_out = paint, shapes == "held_out"
        bias = rng.choice([0.15, 0.6, 1, 1, 5])
        weights = GOODS | {family: bias * weight for family, weight in ODDMENTS.items()}
        weights[goods.glassware] *= 30 if rng.random() < _GLASSY_SHARE else 1
        weights = dict.fromkeys(HELD_OUT, 1.0) if self.held_out else weights
        self._families, self._shares = list(weights), np.array(list(weights.values())) / sum(weights.values())
        self._scale = rng.uniform(0.8, 1.15) * min(breadth / 0.5, 1.6) ** 0.25

    def draw(self, packable: bool = False) -> Mesh:
        """An object about the origin."""
        rng = self.paint.rng
        if packable and not self.held_out:
            family = PACKABLE[rng.integers(len(PACKABLE))]
        else:
            family = self._families[rng.choice(len(self._families), p=self._shares)]
        mesh = family(self.paint).scaled(self._scale)
        if rng.random() < _BLACK_SHARE and not self.held_out:  # swallows the projector's light
            mesh = mesh.finished(self.paint.plain(BLACK)._replace(dropout=1.0))
        return mesh.at(*-mesh.bounds.mean(0))
