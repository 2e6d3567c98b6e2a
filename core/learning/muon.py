"""The Muon optimiser, in a precision of choice. PyTorch's always works in bfloat16, which most processors emulate."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

MOMENTUM, DECAY = 0.9, 0.1
QUINTIC = 3.4445, -4.7750, 2.0315  # of s, s^3 and s^5: each round takes every singular value s nearer to 1
ROUNDS = 3
ADAM_RMS = 0.2  # steps are as large as AdamW's, so that one rate serves both


class Muon(torch.optim.Optimizer):
    """Nesterov's momentum, with each matrix's step made nearly orthogonal."""

    def __init__(self, matrices: Sequence[nn.Parameter], rate: float, precision: torch.dtype) -> None:
        super().__init__(matrices, {"lr": rate})
        self._precision = precision
        self._means = [torch.zeros_like(weights) for weights in matrices]

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weights, mean in zip(group["params"], self._means, strict=True):
            mean += (1 - MOMENTUM) * (weights.grad - mean)
            way = _orthogonal(weights.grad.lerp(mean, MOMENTUM).to(self._precision))
            weights *= 1 - group["lr"] * DECAY
            weights.sub_(way, alpha=group["lr"] * ADAM_RMS * max(way.shape) ** 0.5)


def _orthogonal(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T  # for the smaller of the two squares
    first, third, fifth = QUINTIC
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(ROUNDS):
        square = matrix @ matrix.T
        matrix = matrix.addmm(square.addmm(square, square, beta=third, alpha=fifth), matrix, beta=first)
    return matrix
