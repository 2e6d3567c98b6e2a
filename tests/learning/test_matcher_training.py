import json

import cv2
import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from app.cli import cli
from benchmarks.pose.matching import classic
from core.learning.matcher.network import (
    MRNet,
    logistic_loss,
)
from core.learning.matcher.pairs import batches
from core.learning.matcher.pictures import picture_with_spots
from core.pose.patches import OFFSETS, REACH
from core.pose.patches.matcher import Matcher


@pytest.fixture(scope="module")
def pairs():
    pictures, spots = zip(*map(picture_with_spots, range(6)), strict=True)
    torch.manual_seed(0)
    return [tensor.cpu().numpy() for tensor in next(batches(np.array(pictures), np.array(spots), 120))]


def test_the_labels_agree_with_correlation_where_it_can_match(pairs):
    windows, templates, offsets = pairs
    present = np.isfinite(offsets[:, 0])
    errors = (classic(cv2.TM_CCOEFF_NORMED, 1, windows, templates) - offsets)[present]
    near = np.linalg.norm(errors, axis=1) < 1
    assert 0.8 < present.mean() < 1
    assert np.abs(offsets[present]).max() <= REACH
    assert near.mean() > 0.25
    assert np.abs(np.median(errors[near], axis=0)).max() < 0.12


def test_the_loss_is_the_papers():
    scores = torch.randn(2, len(OFFSETS), len(OFFSETS), generator=torch.Generator().manual_seed(0))
    labels = -np.ones(scores.shape)
    labels[0][np.hypot(OFFSETS - 3.2, OFFSETS[:, None] + 7.9) <= 1] = 1
    loss = logistic_loss(scores, torch.tensor([[3.2, -7.9], [np.inf, np.inf]]))
    assert loss.item() == pytest.approx(np.log1p(np.exp(-labels * scores.numpy())).mean(), rel=1e-5)


def test_shifting_the_window_shifts_the_scores(pairs):
    windows, templates = (torch.from_numpy(patches[:4]) for patches in pairs[:2])
    torch.manual_seed(0)
    network = MRNet().eval()
    with torch.no_grad():
        scores, shifted = network(windows, templates), network(windows.roll((2, 4), (1, 2)), templates)
    torch.testing.assert_close(shifted[:, 14:22, 16:22], scores[:, 12:20, 12:18], atol=1e-5, rtol=0)
    assert (shifted - scores)[:, 14:22, 16:22].abs().max() > 1e-4


def test_the_command_trains_a_network_that_has_begun_to_match(tmp_path, pairs):
    path = tmp_path / "matcher.onnx"
    result = CliRunner().invoke(cli, ["networks", "matcher", str(path), "--steps", "250", "--batch", "8"])
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["loss"] < 0.015  # a network that knows nothing can reach 0.018
    windows, templates, truth = pairs
    offsets, _ = Matcher(path).match(windows, templates)
    assert np.mean(np.linalg.norm(offsets - truth, axis=1) < 2) > 0.3  # chance gives 0.01
