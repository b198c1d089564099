"""What surfaces look like, from realistic to garish. A material is a row of numbers, so that kernels can read it."""

import colorsys

import numpy as np

from .textures import PATTERNS, VARIANTS

# Columns: the base colour and three inks come first, as RGB from 0 to 1.
PATTERN, VARIANT, REPEAT, FACE_INKS, GLOSS, DROPOUT = range(12, 18)
MATERIAL_COLUMNS = 18
FITTED = 0.0  # as REPEAT, which is otherwise in metres: the pattern is stretched over each face

_WOOD = np.array([0.78, 0.60, 0.42])
_CARDBOARD = np.array([0.68, 0.52, 0.35])
_GARISH_SHARE = 0.3


class Palette:
    """Draws the materials of one scene."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.garish = rng.random() < _GARISH_SHARE
        self.support = self.surface()

    def colour(self) -> np.ndarray:
        hue, saturation, value, kind = self.rng.random(4)
        if not self.garish and kind < 0.4:  # white, grey or black
            return np.array(colorsys.hsv_to_rgb(hue, 0.12 * saturation, 0.06 + 0.9 * value**0.7))
        return np.array(colorsys.hsv_to_rgb(hue, 0.3 + 0.65 * saturation, 0.3 + 0.7 * value))

    def plain(self, base: np.ndarray | None = None, pattern: str = "mottle", contrast: float = 0.05) -> np.ndarray:
        base = self.colour() if base is None else base
        shades = [base, base * (1 - contrast), base * (1 - 2 * contrast), base * (1 - 3 * contrast)]
        return self._material(shades, pattern, self.rng.uniform(0.08, 0.5))

    def inked(self, pattern: str, repeat: float = FITTED, base: np.ndarray | None = None) -> np.ndarray:
        colours = [self.colour() if base is None else base, self.colour(), self.colour(), self.colour()]
        return self._material(colours, pattern, repeat)

    def surface(self) -> np.ndarray:
        """A table, floor or shelf."""
        rng, kind = self.rng, self.rng.random()
        if self.garish or kind < 0.12:
            if rng.random() < 0.25:
                return self.inked(PATTERNS[rng.integers(6)], rng.uniform(0.1, 0.8))
            return self.plain(None, PATTERNS[rng.integers(5)], rng.uniform(0.02, 0.25))
        if kind < 0.55:
            wood = (_WOOD + rng.uniform(0, 0.6) * (0.9 - _WOOD)) * rng.uniform(0.45, 1.1)
            return self.plain(wood, "grain", rng.uniform(0.05, 0.3))
        grey = rng.uniform(0.1, 0.95) * rng.uniform(0.94, 1.06, 3)
        return self.plain(grey) if kind < 0.85 else self.plain(grey, "speckle", rng.uniform(0.1, 0.5))

    def wall(self) -> np.ndarray:
        return self.plain(None if self.garish else self.rng.uniform(0.6, 0.9) * self.rng.uniform(0.92, 1.08, 3))

    def cardboard(self) -> np.ndarray:
        base = _CARDBOARD * self.rng.uniform(0.7, 1.2)
        return self.inked("text", base=base) if self.rng.random() < 0.5 else self.plain(base)

    def paper(self) -> np.ndarray:
        return self.inked("text", base=np.full(3, self.rng.uniform(0.8, 1.0)))

    def furniture(self) -> np.ndarray:
        base = self.surface()[:3]
        return self._material([base, base, base, base * 0.3], "drawers", FITTED)

    def product(self, printed_share: float = 0.65) -> np.ndarray:
        rng = self.rng
        if rng.random() < (0.6 if self.garish else 0.06):
            material = self.inked("checker" if rng.random() < 0.7 else "stripes", rng.uniform(0.06, 0.3))
            material[3:12] += rng.uniform(0, 0.8) * (np.tile(material[:3], 3) - material[3:12])
        elif rng.random() < printed_share:
            material = self.inked("print")
        elif rng.random() < 0.25:
            material = self.plain(self.support[:3] * rng.uniform(0.9, 1.1))
        else:
            material = self.cardboard() if rng.random() < 0.2 else self.plain()
        material[FACE_INKS] = rng.random() < 0.3
        material[DROPOUT] = rng.uniform(0.2, 0.7) if rng.random() < 0.1 else 0.0
        return material

    def mixed(self, count: int) -> np.ndarray:
        """(count, MATERIAL_COLUMNS): the many pieces of one heap or cable, alike or not."""
        kinds = 1 if self.rng.random() < (0.2 if self.garish else 0.55) else self.rng.integers(2, 9)
        return np.array([self.plain() for _ in range(kinds)])[self.rng.integers(kinds, size=count)]

    def _material(self, colours: list[np.ndarray], pattern: str, repeat: float) -> np.ndarray:
        variant, gloss = self.rng.integers(VARIANTS), 0.5 * self.rng.random() ** 3
        return np.concatenate([*colours, (PATTERNS.index(pattern), variant, repeat, 0.0, gloss, 0.0)])
