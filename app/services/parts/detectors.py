"""Training a part's detector."""

from __future__ import annotations

from math import degrees

from app.services.parts.cad import views_of
from core.learning import OnPoint
from core.learning.yolo6d import STEPS, learn_detector
from core.pose import Detector, DetectorScore
from core.progress import Progress
from database import Part, Workspace


def train_detector(
    workspace: Workspace, part: Part, progress: Progress, on_point: OnPoint, steps: int | None
) -> DetectorScore:
    """From its photos or renders. If this fails or is cancelled, the part keeps the detector that it had."""
    model = workspace.parts.model(part.id)
    photos = [view.photo for view in views_of(model, workspace.parts.views(part.id))]
    network = learn_detector(model, photos, progress, on_point, steps or STEPS)
    score = Detector(network).subject.score
    assert score is not None
    workspace.parts.set_detector(part.id, part.build, network)
    return score


def figures_of(score: DetectorScore) -> dict[str, str]:
    """By a short name for each figure."""
    return {
        "Found": f"{score.found} of {score.pasted}",
        "Corner error": "not measured" if score.error_px is None else f"{score.error_px:.0f} px",
        "Rotation error": "not measured" if score.rotation_error is None else f"{degrees(score.rotation_error):.0f}°",
    }
