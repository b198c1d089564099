"""The training loop."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ...errors import ClutterError
from ...io.dataset import Dataset
from ...io.files import blaming
from ...model.network import INPUT_NAMES, Network
from ...threads import limit_threads
from ..recipe import Recipe
from .architecture import Segmenter
from .batches import Batches
from .examples import real_examples
from .export import export
from .losses import losses
from .optimizer import QUICK_FLOAT, Optimizer

CHECKPOINT = "checkpoint.pt"
_CHECKPOINT_STEPS = 250

_log = logging.getLogger(__name__)


def train_network(
    sources: Sequence[tuple[Dataset, Sequence[str]]],
    work_folder: Path,
    seed: int = 0,
    steps: int = Recipe.network_steps,
    pretrained: bool = True,
    threads: int = 1,
) -> Network:
    """Train on rendered scenes, and on those named frames of each dataset that have regions.

    A run goes on from the checkpoint in `work_folder`, if there is one. `pretrained` starts the colour layers from
    ImageNet weights, which are downloaded from Hugging Face.
    """
    limit_threads(1)
    torch.set_num_threads(threads)
    torch.manual_seed(seed)
    segmenter = Segmenter().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = Optimizer(segmenter)
    origin = {"seed": seed, "frames": [[dataset.folder.name, list(names)] for dataset, names in sources]}
    path, done = work_folder / CHECKPOINT, 0
    if path.exists():
        checkpoint = _read_checkpoint(path, origin)
        segmenter.load_state_dict(checkpoint["weights"])
        optimizer.load_state_dict(checkpoint["optimizer"])
        done = checkpoint["step"]
    elif pretrained:
        segmenter.backbone.load_pretrained()
    if done >= steps:
        return export(segmenter)

    batches = Batches(real_examples(sources, np.random.default_rng(seed)), work_folder / "scenes", seed)
    history = []
    for step in tqdm(range(done, steps), "Training the network", steps, initial=done, disable=None):
        history.append(_backpropagate(segmenter, batches[step]))
        optimizer.step(step, steps)
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            means = (f"{name} {np.mean([terms[name] for terms in history]):.3f}" for name in history[0])
            _log.info("step %d of %d: %s", step + 1, steps, ", ".join(means))
            history.clear()
            state = {"weights": segmenter.state_dict(), "optimizer": optimizer.state_dict()}
            with blaming(path):
                torch.save(state | {"step": step + 1, "origin": origin}, path.with_suffix(".unfinished"))
                path.with_suffix(".unfinished").replace(path)
    return export(segmenter)


def _read_checkpoint(path: Path, origin: dict[str, Any]) -> dict[str, Any]:
    try:
        checkpoint: dict[str, Any] = torch.load(path, weights_only=True)
        same_run = checkpoint["origin"] == origin
    except Exception:  # a damaged file fails in many ways
        raise ClutterError(f"{path}: is not a checkpoint of the network; delete it to start again") from None
    if not same_run:
        raise ClutterError(f"{path}: is from a run with another seed or other frames; use another work folder")
    return checkpoint


def _backpropagate(segmenter: Segmenter, batch: dict[str, np.ndarray]) -> dict[str, float]:
    tensors = {name: torch.from_numpy(array) for name, array in batch.items()}
    inputs = [tensors[name].to(QUICK_FLOAT, memory_format=torch.channels_last) for name in INPUT_NAMES]
    with torch.autocast("cpu", enabled=QUICK_FLOAT is torch.bfloat16):
        outputs = segmenter(*inputs)
    terms = losses(outputs[0], outputs[1], tensors)
    torch.stack(list(terms.values())).sum().backward()
    return {name: term.item() for name, term in terms.items()}
