"""The small network as the detector runs it: an ONNX graph in ONNX Runtime."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnxruntime

from ..errors import ClutterError
from ..threads import allowed_threads

KINDS = ("structure", "object", "clutter")  # their probabilities sum to 1
MAP_NAMES = (*KINDS, "boundary", "support", "transparent")
MAP_STRIDE, EMBEDDING_STRIDE = 2, 4
COLOUR_CHANNELS, GEOMETRY_CHANNELS = 3, 7
# The channels of the embedding. The first three are in units of VOTE_CELLS input cells.
CENTRE_OFFSET, LOG_RADIUS, IDENTITY = slice(0, 2), 2, slice(3, 8)
EMBEDDING_CHANNELS = IDENTITY.stop
VOTE_CELLS = 16.0
# Two cells are of one object with this logit, less the squared distances of their identities and of their centres.
# The centres are measured in radii.
SAME_OBJECT_LOGIT = 4.0
INPUT_NAMES, OUTPUT_NAMES = ("colour", "geometry"), ("maps", "embedding")

_TRIAL_SHAPE = (20, 36)
_EXTERNAL_DATA_KEY = b"location"  # ONNX names the file of an external tensor under this key
_FATAL_ONLY = 4  # ONNX Runtime would otherwise print each fault that it also raises


@dataclass(frozen=True)
class Network:
    """Any thread may call it. Only `graph` is pickled."""

    graph: bytes = field(repr=False)
    # By process and number of threads: a forked process lacks the threads of its parent's sessions.
    _sessions: dict[tuple[int, int], Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "graph", bytes(self.graph))  # ONNX Runtime would take a string for a path
        if _EXTERNAL_DATA_KEY in self.graph:
            raise ClutterError("the network must hold all its weights, but it refers to another file")
        height, width = _TRIAL_SHAPE
        try:
            outputs = self(*(np.ones((n, height, width), np.float32) for n in (COLOUR_CHANNELS, GEOMETRY_CHANNELS)))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise ClutterError(f"the network cannot be run: {' '.join(str(error).split()):.200}") from None
        shapes = [
            (len(MAP_NAMES), height // MAP_STRIDE, width // MAP_STRIDE),
            (EMBEDDING_CHANNELS, height // EMBEDDING_STRIDE, width // EMBEDDING_STRIDE),
        ]
        for name, output, shape in zip(OUTPUT_NAMES, outputs, shapes, strict=True):
            if output.shape != shape or output.dtype != np.float32 or not np.isfinite(output).all():
                raise ClutterError(f"the network's output {name!r} is not finite float32 of shape {shape}")

    def __call__(self, colour: np.ndarray, geometry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(3, h, w) and (7, h, w) float32 to maps (6, 2 h', 2 w') and embedding (8, h', w'), with h' = ceil(h / 4)."""
        inputs = dict(zip(INPUT_NAMES, (colour[None], geometry[None]), strict=True))
        if (key := (os.getpid(), allowed_threads())) not in self._sessions:
            self._sessions[key] = _open(self.graph, key[1])
        maps, embedding = self._sessions[key].run(OUTPUT_NAMES, inputs)
        return maps[0], embedding[0]

    def __reduce__(self) -> tuple[type["Network"], tuple[bytes]]:
        return Network, (self.graph,)


def _open(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.inter_op_num_threads = threads, 1
    options.add_session_config_entry("session.force_spinning_stop", "1")  # its threads rest between frames
    options.enable_cpu_mem_arena = False  # so the later stages can reuse its memory
    options.log_severity_level = _FATAL_ONLY
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
