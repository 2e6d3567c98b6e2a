import pytest
import torch

from core.learning.muon import Muon


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_it_steps_as_pytorchs_does(shape, precision):
    start, *gradients = torch.randn(6, *shape, generator=torch.Generator().manual_seed(0))
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    reference = torch.optim.Muon([theirs], 0.01, momentum=0.9, ns_steps=3, adjust_lr_fn="match_rms_adamw")
    optimiser = Muon([ours], 0.01, precision)
    for gradient in gradients:
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        optimiser.step()
        reference.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - start).norm()
