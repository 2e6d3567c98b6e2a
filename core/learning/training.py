"""The one training loop, and the way out to ONNX Runtime."""

import logging
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from core.arrays import Image
from core.files import written_whole
from core.learning.muon import Muon
from core.progress import Progress

Batch = TypeVar("Batch")
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
REPORT_EVERY = 10  # steps; reading the loss makes the CPU wait for the GPU


def train(
    network: nn.Module,
    batches: Iterable[Sequence[Tensor]],
    loss: Callable[[Tensor, Tensor], Tensor],
    steps: int,
    progress: Progress,
    rate: float = 3e-3,
    watch: Callable[[int, float], None] = lambda step, loss: None,
) -> list[float]:
    """Leave `network` trained, on the CPU and ready to infer. Returns the loss at every tenth step.

    A batch is the network's inputs and then the truth; `loss` is given the network's output and the truth.
    It goes by `steps` and never by the clock, so a busy computer is slower but no worse.
    """
    network.to(DEVICE, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    # Where the processor has to emulate bfloat16, it is slower than float32.
    halved = DEVICE.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    optimisers = _optimisers(network, rate, torch.bfloat16 if halved else torch.float32)
    losses: list[float] = []
    for step, batch in enumerate(islice(batches, steps)):
        share = step / steps
        *inputs, truth = (tensor.to(DEVICE) for tensor in batch)
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=halved):
            output = network(*inputs)
        error = loss(output.float(), truth)
        network.zero_grad()
        error.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(20 * (share + 1 / steps), 1 - share)
            optimiser.step()
        if step % REPORT_EVERY == 0:
            losses.append(error.item())
            progress.report(share, f"Training (loss {losses[-1]:.3g})")
            watch(step, losses[-1])
    network.to("cpu", memory_format=torch.contiguous_format).eval()  # type: ignore[call-overload]
    return losses


def _optimisers(network: nn.Module, rate: float, precision: torch.dtype) -> list[torch.optim.Optimizer]:
    """Muon for the weights that a network keeps as matrices, and AdamW for the rest."""
    matrices = [weights for weights in network.parameters() if weights.ndim == 2]
    others = [weights for weights in network.parameters() if weights.ndim != 2]
    optimisers: list[torch.optim.Optimizer] = [torch.optim.AdamW(others, rate, weight_decay=0.02, fused=True)]
    if matrices:
        optimisers.append(Muon(matrices, rate, precision))
    return optimisers


def drawn_ahead(draw: Callable[[], Batch]) -> Iterator[Batch]:
    """Each batch is drawn on another thread while the network learns from the one before."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(draw)
        while True:
            ready, coming = coming.result(), pool.submit(draw)
            yield ready


def as_pictures(images: Sequence[Image]) -> Tensor:
    return torch.from_numpy(np.stack(images)).to(DEVICE).permute(0, 3, 1, 2).float()


def export_onnx(network: nn.Module, examples: Mapping[str, Tensor], path: Path) -> None:
    with written_whole(path) as stream:
        stream.write(as_onnx(network, examples))


def as_onnx(
    network: nn.Module, examples: Mapping[str, Tensor], free_axes: Sequence[int] = (0,), description: str = ""
) -> bytes:
    """`examples` names the inputs. Along `free_axes` they may have any size, but the examples' must be above 1."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional packages that it did not find
    shapes = [dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC) for _ in examples]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # torch's, about its own code
        program = torch.onnx.export(
            network, tuple(examples.values()), input_names=list(examples), dynamic_shapes=shapes, verbose=False
        )
    assert program is not None
    model = program.model_proto
    for item in (model.graph, *model.graph.node, *model.graph.input, *model.graph.output, *model.graph.value_info):
        del item.metadata_props[:]  # stack traces, with the paths of this machine
    model.doc_string = description
    return model.SerializeToString()
