"""Teaching a part from posed photos."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.calibration.views import View
from core.errors import BadInput
from core.geometry import Intrinsics
from core.pose.draft import EXACT, ROUGH, Draft
from core.pose.model import PartModel
from core.pose.packing import pack
from core.pose.seeds import aim_of, directions_from
from core.pose.verdict import Verdict
from core.progress import Progress


def teach(
    views: Sequence[View], camera: Intrinsics, progress: Progress, turned_views: Sequence[View] = ()
) -> PartModel:
    draft = Draft.grown(views, camera, progress.stretch(0, 0.8)).adjusted()
    return pack(draft, progress.stretch(0.8, 1))
