"""Muon for the convolutions and AdamW for the rest."""

from typing import Any

import torch
from torch import nn

from .architecture import Convolution, Segmenter

_RATE, _PRETRAINED_SHARE, _DECAY = 3e-3, 0.4, 0.03
_WARM_UP_STEPS, _ANNEALED_SHARE, _LAST_RATE_SHARE = 100, 0.5, 0.01


class Optimizer:
    def __init__(self, segmenter: Segmenter) -> None:
        """`segmenter` must be in the channels-last format, in which each kernel can be viewed as a matrix."""
        pretrained = set(segmenter.backbone.parameters())
        kernels = [module.conv.weight for module in segmenter.modules() if isinstance(module, Convolution)]
        self._matrices = {kernel: _matrix(kernel.data) for kernel in kernels if kernel.requires_grad}
        self._parameters = [weights for weights in segmenter.parameters() if weights.requires_grad]
        groups = [
            {"params": [m for kernel, m in self._matrices.items() if (kernel in pretrained) == old], "share": share}
            for old, share in ((True, _PRETRAINED_SHARE), (False, 1.0))
        ]
        rest = [weights for weights in self._parameters if weights not in self._matrices]
        self._optimizers = (
            torch.optim.Muon(groups, weight_decay=_DECAY, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([{"params": rest, "share": 1.0}], betas=(0.9, 0.99), weight_decay=0, fused=True),
        )

    def step(self, step: int, steps: int) -> None:
        """Apply the gradients and clear them. The rate is constant, and then falls in a line to the last step."""
        left = (steps - step) / (_ANNEALED_SHARE * steps)
        rate = _RATE * min((step + 1) / _WARM_UP_STEPS, 1, left + _LAST_RATE_SHARE)
        nn.utils.clip_grad_norm_(self._parameters, 5.0)
        for kernel, matrix in self._matrices.items():
            assert kernel.grad is not None
            matrix.grad = _matrix(kernel.grad)
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate * group["share"]
            optimizer.step()
        for weights in self._parameters:
            weights.grad = None

    def state_dict(self) -> list[dict[str, Any]]:
        return [optimizer.state_dict() for optimizer in self._optimizers]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for optimizer, state in zip(self._optimizers, states, strict=True):
            optimizer.load_state_dict(state)


def _matrix(kernel: torch.Tensor) -> torch.Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
