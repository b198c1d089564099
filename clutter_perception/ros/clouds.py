"""Chosen pixels of a frame as a PointCloud2."""

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from ..compiled import kernel
from ..frame import Frame, metres_per_unit
from .conversions import raw_bytes

_WORD_BYTES = 4
# rgb is three bytes in a float's place, as PCL and RViz take it.
_FIELDS = {**dict.fromkeys(("x", "y", "z", "rgb"), PointField.FLOAT32), "id": PointField.UINT32}


@kernel
def _pack(depth: np.ndarray, scale: float, rays: np.ndarray, rgb: np.ndarray, ids: np.ndarray, chosen: np.ndarray,
          pose: np.ndarray, floats: np.ndarray, words: np.ndarray) -> int:  # fmt: skip
    """`floats` and `words` are two views of the same (N, 4) or (N, 5) points. Returns how many were written."""
    count = 0
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column] * scale
            if chosen[row, column] and 0 < z < np.inf:
                x, y = rays[0, row, column] * z, rays[1, row, column] * z
                for axis in range(3):
                    floats[count, axis] = pose[axis, 0] * x + pose[axis, 1] * y + pose[axis, 2] * z + pose[axis, 3]
                words[count, 3] = rgb[row, column, 0] << 16 | rgb[row, column, 1] << 8 | rgb[row, column, 2]
                if words.shape[1] > 4:
                    words[count, 4] = ids[row, column]
                count += 1
    return count


def cloud_message(frame: Frame, chosen: np.ndarray, pose: np.ndarray, header: Header,
                  ids: np.ndarray | None = None) -> PointCloud2:  # fmt: skip
    """The chosen pixels that have a reading, moved by the 4x4 `pose`. With `ids`, each point has its pixel's."""
    fields = [
        PointField(name=name, offset=_WORD_BYTES * index, datatype=datatype, count=1)
        for index, (name, datatype) in enumerate(_FIELDS.items())
        if name != "id" or ids is not None
    ]
    depth, points = frame.depth, np.empty((np.count_nonzero(chosen), len(fields)), np.float32)
    rays, labels = frame.camera.rays(depth.shape), np.empty((0, 0), np.uint16) if ids is None else ids
    count = _pack(depth, metres_per_unit(depth), rays, frame.rgb, labels, chosen, pose, points, points.view(np.uint32))
    step = _WORD_BYTES * len(fields)
    message = PointCloud2(
        header=header, height=1, width=count, fields=fields, point_step=step, row_step=step * count, is_dense=True
    )
    message.data.frombytes(raw_bytes(points[:count]))
    return message
