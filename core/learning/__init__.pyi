from .causes import TrainingCause as TrainingCause
from .process import CurvePoint as CurvePoint
from .process import OnPoint as OnPoint
from .process import require_torch as require_torch
