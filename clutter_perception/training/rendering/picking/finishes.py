"""How surfaces look, and how well a depth camera measures them."""

import colorsys
from typing import NamedTuple

import numpy as np

from .patterns import VARIANTS

Colour = tuple[float, ...]  # red, green and blue, from 0 to 1
BOXED, WRAPPED, FLAT = range(3)  # a texture is projected along the nearest axis, around z, or along z
FITTED = 0.0
PHOTOS_PER_SCENE = 5
WHITE, BLACK = (0.92, 0.92, 0.9), (0.12, 0.12, 0.13)
_WOOD, _CARDBOARD = (0.72, 0.55, 0.38), (0.68, 0.53, 0.37)


class Finish(NamedTuple):
    colours: tuple[Colour, ...]  # the base and three inks
    pattern: int
    photo: int = 0
    repeat: float = FITTED  # metres; a fitted pattern is stretched over the part
    mapping: int = BOXED
    varies: int = 0  # 1: each pair of faces has its own pattern; 2: and its own base colour
    gloss: float = 0.0
    metal: float = 0.0
    bump: float = 0.0  # wrinkles or fur, which show only in the shading
    opacity: float = 1.0
    dropout: float = 0.0  # from 0 to 1: how much of it gives no depth reading


FINISH_RECORD = np.dtype(
    [("colours", "f4", (4, 3))]
    + [(name, "i4" if kind is int else "f4") for name, kind in Finish.__annotations__.items() if name != "colours"]
)


def _scaled(colour: Colour, factor: float) -> Colour:
    return tuple(min(1.0, value * factor) for value in colour)


class Finishes:
    """Draws the finishes of one scene. In some scenes many things share a colour, so that only shape parts them."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self._theme_share = 0.0
        self._theme = [self.colour() for _ in range(rng.integers(1, 3))]
        self._theme_share = rng.choice([0, 0.2, 0.85], p=(0.62, 0.3, 0.08))

    def colour(self) -> Colour:
        hue, saturation, value, kind, themed = self.rng.random(5).tolist()
        if themed < self._theme_share:
            return _scaled(self._theme[int(hue * len(self._theme))], 0.95 + 0.1 * value)
        if kind < 0.32:
            level = 0.75 + 0.2 * value if kind < 0.15 else 0.1 + 0.14 * value if kind < 0.25 else 0.25 + 0.5 * value
            return colorsys.hsv_to_rgb(hue, 0.1 * saturation, level)
        hue = (0.2 * hue - 0.03) % 1 if kind < 0.55 else hue  # goods are often red, orange or yellow
        return colorsys.hsv_to_rgb(hue, 0.2 + 0.7 * saturation**0.6, 0.25 + 0.68 * value**0.6)

    def _finish(self, colours: tuple[Colour, ...], pattern: str, repeat: float) -> Finish:
        variant, photo, gloss = self.rng.random(3).tolist()
        variants = VARIANTS[pattern]
        chosen = variants[int(variant * len(variants))]
        return Finish(colours, chosen, int(photo * PHOTOS_PER_SCENE), repeat, gloss=gloss**1.5)

    def plain(self, base: Colour | None = None, pattern: str = "mottle", contrast: float = 0.06) -> Finish:
        base = base or self.colour()
        shades = (base, _scaled(base, 1 - contrast), _scaled(base, 1 + contrast), _scaled(base, 1 - 1.5 * contrast))
        return self._finish(shades, pattern, self.rng.uniform(0.08, 0.4))

    def inked(self, pattern: str, repeat: float = FITTED, base: Colour | None = None) -> Finish:
        last = (WHITE, BLACK, self.colour())[self.rng.integers(3)]
        return self._finish((base or self.colour(), self.colour(), self.colour(), last), pattern, repeat)

    def printed(self, mapping: int = BOXED, base: Colour | None = None) -> Finish:
        """Packaging."""
        kind = self.rng.random()
        finish = self.inked("print" if kind < 0.84 else "text" if kind < 0.94 else "photo", base=base)
        return finish._replace(mapping=mapping, varies=(kind < 0.84) + (kind < 0.25))

    def plastic(self) -> Finish:
        kind = self.rng.random()
        if kind < 0.72:
            return self.plain(None, "mottle" if kind < 0.5 else "scuffs", self.rng.uniform(0.03, 0.25))
        return self.inked("patches" if kind < 0.85 else "grid" if kind < 0.9 else "text")

    def fabric(self) -> Finish:
        kind = self.rng.random()
        if kind < 0.65:
            finish = self.plain(None, "speckle", self.rng.uniform(0.05, 0.3))
        else:
            finish = self.inked("patches" if kind < 0.85 else "grid", self.rng.uniform(0.08, 0.3))
        return finish._replace(gloss=0.0, bump=self.rng.uniform(0.1, 0.6))

    def steel(self) -> Finish:
        level, dropout = self.rng.uniform((0.45, -0.5), (0.85, 0.6)).tolist()
        return self.plain((level,) * 3)._replace(gloss=1.0, metal=0.7, dropout=max(dropout, 0.0))

    def glass(self) -> Finish:
        tint = self.colour() if self.rng.random() < 0.2 else WHITE
        opacity, bump = self.rng.uniform((0.02, 0), (0.25, 0.3)).tolist()
        return self.plain(tint)._replace(gloss=1.0, opacity=opacity, bump=bump)

    def wood(self) -> Finish:
        pale, level, contrast = self.rng.uniform((0, 0.45, 0.08), (0.6, 1.15, 0.35)).tolist()
        base = _scaled(tuple(value + pale * (0.85 - value) for value in _WOOD), level)
        return self.plain(base, "grain", contrast)._replace(repeat=self.rng.uniform(0.2, 0.7))

    def cardboard(self) -> Finish:
        base = _scaled(_CARDBOARD, self.rng.uniform(0.7, 1.2))
        if self.rng.random() < 0.5:
            return self.plain(base)._replace(gloss=0.0)
        return self._finish((base, WHITE, self.colour(), BLACK), "text", FITTED)._replace(gloss=0.0)

    def paper(self, pattern: str) -> Finish:
        return self._finish((WHITE, BLACK, WHITE, BLACK), pattern, FITTED)._replace(gloss=0.0)

    def surface(self) -> Finish:
        """A table, floor or shelf. Some are wrinkled like a cloth, and some are too shiny to measure well."""
        bump, dropout = np.maximum(self.rng.uniform((-1.5, -5), (0.3, 0.6)), 0).tolist()
        return self._surface_colours()._replace(bump=bump, dropout=dropout)

    def _surface_colours(self) -> Finish:
        rng, kind = self.rng, self.rng.random()
        if kind < 0.27:
            return self.wood()
        if kind < 0.84:
            base = self.colour() if kind < 0.52 else tuple(rng.uniform(0.15, 0.92) * rng.uniform(0.95, 1.05, 3))
            pattern = ("mottle", "mottle", "speckle", "scuffs", "scuffs", "grid")[rng.integers(6)]
            return self.plain(base, pattern, rng.uniform(0.02, 0.35))._replace(repeat=rng.uniform(0.15, 0.6))
        pattern = ("grid", "grid", "patches", "mottle", "photo", "photo", "photo", "print")[rng.integers(8)]
        return self.inked(pattern, rng.uniform(0.15, 0.9))
