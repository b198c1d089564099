"""Muon for the convolutions and AdamW for the rest."""

from typing import Any

import torch
from torch import Tensor, nn

from .architecture import Convolution, Segmenter

# Where the processor has no bfloat16, it is emulated and far slower than float32.
QUICK_FLOAT = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32

_RATE, _PRETRAINED_SHARE, _DECAY, _MOMENTUM = 3e-3, 0.4, 0.03, 0.9
_WARM_UP_STEPS, _ANNEALED_SHARE, _LAST_RATE_SHARE = 100, 0.5, 0.01
_ADAMW_RMS = 0.2  # of an update, which Muon's is scaled to match
_NEWTON_SCHULZ, _ITERATIONS = (3.4445, -4.775, 2.0315), 5  # Jordan et al. 2024


class Optimizer:
    """PyTorch's own Muon is not used, since it always computes in bfloat16."""

    def __init__(self, segmenter: Segmenter) -> None:
        pretrained = set(segmenter.backbone.parameters())
        kernels = [module.conv.weight for module in segmenter.modules() if isinstance(module, Convolution)]
        self._shares = {k: _PRETRAINED_SHARE if k in pretrained else 1.0 for k in kernels if k.requires_grad}
        self._momenta = [torch.zeros_like(kernel) for kernel in self._shares]
        self._parameters = [weights for weights in segmenter.parameters() if weights.requires_grad]
        rest = [weights for weights in self._parameters if weights not in self._shares]
        self._adamw = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0, fused=True)

    @torch.no_grad()
    def step(self, step: int, steps: int) -> None:
        """Apply the gradients and clear them. The rate is constant, and then falls in a line to the last step."""
        left = (steps - step) / (_ANNEALED_SHARE * steps)
        rate = _RATE * min((step + 1) / _WARM_UP_STEPS, 1, left + _LAST_RATE_SHARE)
        nn.utils.clip_grad_norm_(self._parameters, 5.0)
        for (kernel, share), momentum in zip(self._shares.items(), self._momenta, strict=True):
            assert kernel.grad is not None
            momentum.lerp_(kernel.grad, 1 - _MOMENTUM)
            update = _orthogonalised(kernel.grad.lerp(momentum, _MOMENTUM).flatten(1))
            length = rate * share * _ADAMW_RMS * max(update.shape) ** 0.5
            kernel.mul_(1 - rate * share * _DECAY).sub_(update.reshape(kernel.shape), alpha=length)
        self._adamw.param_groups[0]["lr"] = rate
        self._adamw.step()
        for weights in self._parameters:
            weights.grad = None

    def state_dict(self) -> dict[str, Any]:
        return {"momenta": self._momenta, "adamw": self._adamw.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._momenta = state["momenta"]
        self._adamw.load_state_dict(state["adamw"])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """With its singular values brought near to 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    (a, b, c), x = _NEWTON_SCHULZ, (matrix / (matrix.norm() + 1e-7)).to(QUICK_FLOAT)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
