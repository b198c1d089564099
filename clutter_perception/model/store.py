"""The model file: a zip of arrays and one JSON header. It holds no code, and loading runs none."""

import json
import sys
import zipfile
import zlib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import IO, cast

import numpy as np

from ..errors import ClutterError
from .model import OUTPUTS, WEIGHT_NAMES, Model
from .network import Network
from .trees import Ensemble

BUNDLED = Path(__file__).with_name("bundled.npz")
FORMAT, VERSION = "clutter_perception model", 2  # version 1 differs only in that it never has a network
MAX_UNPACKED_BYTES = 1 << 30
_ARRAYS = {"feature": np.uint16, "threshold": np.float32, "leaf": np.float32}


def write_model(model: Model, file: IO[bytes]) -> None:
    ensembles = cast(Mapping[str, Ensemble], model.predictors)  # the one kind that this format holds
    header = {
        "format": FORMAT,
        "version": VERSION,
        "origin": model.origin,
        "weights": dict(zip(WEIGHT_NAMES, model.weights.tolist(), strict=True)),
        "piecewise_weights": dict(zip(WEIGHT_NAMES, model.piecewise_weights.tolist(), strict=True)),
        "ensembles": {name: {"features": trees.names, "logistic": trees.logistic} for name, trees in ensembles.items()},
    }
    arrays = {f"{name}.{part}": getattr(trees, part) for name, trees in ensembles.items() for part in _ARRAYS}
    if model.network is not None:
        arrays["network"] = np.frombuffer(model.network.graph, np.uint8)
    np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load_model(path: str | PathLike[str] | None = None) -> Model:
    """The bundled model, or the one at `path`."""
    path = BUNDLED if path is None else Path(path).expanduser()
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise ClutterError(f"it unpacks to more than {MAX_UNPACKED_BYTES} bytes")
        with np.load(path, allow_pickle=False) as arrays:
            return _read(arrays)
    except ClutterError as error:
        raise ClutterError(f"{path}: {error}") from None
    except OSError as error:
        raise ClutterError(f"{path}: cannot read the model: {error.strerror or error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ClutterError(f"{path}: damaged, or not a {FORMAT}: {error}") from None


def _read(arrays: np.lib.npyio.NpzFile) -> Model:
    header = json.loads(arrays["header"].tobytes()) if "header" in arrays else {}
    if header.get("format") != FORMAT:
        raise ClutterError(f"not a {FORMAT}")
    if header["version"] not in range(1, VERSION + 1):
        raise ClutterError(
            f"the model has format version {header['version']} and this release reads up to {VERSION}; upgrade it"
        )
    ensembles = {name: _read_ensemble(arrays, name, **header["ensembles"][name]) for name in OUTPUTS}
    weights = np.array(
        [[header[key][name] for name in WEIGHT_NAMES] for key in ("weights", "piecewise_weights")], float
    )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise ClutterError("damaged: its CRF weights are not all finite and non-negative")
    network = Network(arrays["network"].tobytes()) if "network" in arrays else None
    return Model(ensembles, weights[0], weights[1], header["origin"], network)


def _read_ensemble(arrays: np.lib.npyio.NpzFile, name: str, features: list[str], logistic: bool) -> Ensemble:
    """The compiled walk checks no index, so every one is checked here."""
    feature, threshold, leaf = (np.ascontiguousarray(arrays[f"{name}.{part}"], kind) for part, kind in _ARRAYS.items())
    outputs, _, width = leaf.shape
    shaped = feature.shape == threshold.shape == leaf.shape and outputs == OUTPUTS[name]
    if not (
        shaped and width >= 2 and width.bit_count() == 1 and feature.max() < len(features) and np.isfinite(leaf).all()
    ):
        raise ClutterError(f"damaged: its {name} trees are malformed")
    return Ensemble(tuple(sys.intern(str(name)) for name in features), feature, threshold, leaf, bool(logistic))
