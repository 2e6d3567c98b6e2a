"""The Setup tab's pages for calibrating and checking, in the order of the work."""

from app.presenters.base import Presenter
from app.presenters.calibration_checks import ChecksPresenter
from app.presenters.calibration_hand_eye import HandEyePresenter
from app.presenters.calibration_lens import LensPresenter
from app.presenters.calibration_tool import ToolPointPresenter

PAGES: list[type[Presenter]] = [LensPresenter, HandEyePresenter, ToolPointPresenter, ChecksPresenter]
