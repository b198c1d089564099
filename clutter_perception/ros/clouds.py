"""Points as a PointCloud2."""

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from ..frame import Frame, to_metres
from ..geometry.pose import Pose
from .conversions import raw_bytes

_WORD_BYTES = 4
# rgb is three bytes in a float's place, as PCL and RViz take it.
_FIELDS = [*((name, PointField.FLOAT32) for name in ("x", "y", "z", "rgb")), ("id", PointField.UINT32)]


def cloud_message(rows: np.ndarray, header: Header) -> PointCloud2:
    """From (N, 3 to 5) 32-bit values: x, y, z, and perhaps rgb and id."""
    count, words = rows.shape
    fields = [
        PointField(name=name, offset=_WORD_BYTES * index, datatype=datatype, count=1)
        for index, (name, datatype) in enumerate(_FIELDS[:words])
    ]
    step = _WORD_BYTES * words
    message = PointCloud2(
        header=header, height=1, width=count, fields=fields, point_step=step, row_step=step * count, is_dense=True
    )
    message.data.frombytes(raw_bytes(rows))
    return message


def coloured_points(frame: Frame, chosen: np.ndarray, pose: Pose, ids: np.ndarray | None = None) -> np.ndarray:
    """The rows of a cloud of the chosen pixels, moved by `pose`. With `ids`, each point has its pixel's."""
    at = np.flatnonzero(chosen)
    z, rays = to_metres(frame.depth.take(at)), frame.camera.rays(chosen.shape)
    rows = np.empty((len(at), 4 if ids is None else 5), np.float32)
    rows[:, :3] = pose.transform(np.array([rays[0].take(at) * z, rays[1].take(at) * z, z]).T)
    red, green, blue = frame.rgb.reshape(-1, 3).take(at, axis=0).T.astype(np.uint32)
    rows.view(np.uint32)[:, 3] = red << 16 | green << 8 | blue
    if ids is not None:
        rows.view(np.uint32)[:, 4] = ids.take(at)
    return rows
