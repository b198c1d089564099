"""The network's answer for one frame, on the working grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..geometry.camera import Camera
from ..model.network import (
    CENTRE_OFFSET,
    EMBEDDING_STRIDE,
    IDENTITY,
    LOG_RADIUS,
    MAP_NAMES,
    MAP_STRIDE,
    VOTE_CELLS,
    Network,
)
from ..surfaces.grid import CELLS, layout, sample_colour, sample_depth
from ..threads import beside
from .inputs import colour_input, geometry_input

INPUT_CELLS = 352 * 264


@dataclass(frozen=True, eq=False)
class Maps:
    """float32 images. The first six are (h, w) probabilities, and the first three of those sum to 1."""

    structure: np.ndarray
    object: np.ndarray
    clutter: np.ndarray
    boundary: np.ndarray  # the outline of an object or of clutter
    support: np.ndarray  # structure that faces up
    transparent: np.ndarray  # a thing that depth does not measure
    # These three mean something only on objects.
    centre: np.ndarray  # (2, h, w) the column and row of the middle of what is seen of the cell's object
    radius: np.ndarray  # (h, w) in cells, of a disc as large as what is seen of it
    identity: np.ndarray  # (5, h, w) alike within an object, and unlike that of its neighbours


def predict_maps(
    network: Network, rgb: np.ndarray, metres: np.ndarray, camera: Camera, input_cells: int = INPUT_CELLS
) -> Maps:
    """`rgb` is (H, W, 3) uint8, and `metres` (H, W) float32 with 0 for no reading."""
    colour = beside(lambda: colour_input(sample_colour(rgb, camera, input_cells)))
    fine = sample_depth(metres, camera, input_cells)
    geometry = geometry_input(fine.inverse_depth, fine.lens)
    maps, embedding = network(colour(), geometry)

    h, w = layout(camera, metres.shape, CELLS).columns.shape
    scale_y, scale_x = np.divide((h, w), fine.inverse_depth.shape).tolist()

    def on_grid(images: np.ndarray, stride: int) -> np.ndarray:
        """The network rounds its output's size up, so it can reach a little past the image."""
        fx, fy = stride * scale_x, stride * scale_y
        resized = np.empty((len(images), round(fy * images.shape[1]), round(fx * images.shape[2])), np.float32)
        for image, target in zip(images, resized, strict=True):
            cv2.resize(image, None, target, fx, fy)
        return np.ascontiguousarray(resized[:, :h, :w])

    resized_maps = beside(on_grid, maps, MAP_STRIDE)
    embedding[CENTRE_OFFSET] *= VOTE_CELLS * np.array([scale_x, scale_y], np.float32)[:, None, None]
    embedding[LOG_RADIUS] = VOTE_CELLS * (scale_x * scale_y) ** 0.5 * np.exp(embedding[LOG_RADIUS].clip(-2, 3))
    embedding = on_grid(embedding, EMBEDDING_STRIDE)
    centre = embedding[CENTRE_OFFSET]
    centre[0] += np.arange(w, dtype=np.float32)
    centre[1] += np.arange(h, dtype=np.float32)[:, None]
    probabilities = dict(zip(MAP_NAMES, resized_maps(), strict=True))
    return Maps(**probabilities, centre=centre, radius=embedding[LOG_RADIUS], identity=embedding[IDENTITY])
