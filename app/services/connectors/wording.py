"""A connector's state and scores, in the words that the window and the command line share."""

from __future__ import annotations

from app.services.wording import counted
from core.landmarks import LandmarkReport
from database import Connector


def next_step_for(connector: Connector) -> tuple[str, str]:
    """The tab to go to, and the words for the catalog."""
    if not connector.photos:
        return "Annotate", "Next: take photos"
    if connector.trained_at == connector.edits:
        return "Train", f"Ready, {counted(connector.versions, 'version')}"
    if 2 * connector.labelled < connector.photos:
        return "Annotate", f"Next: label, {connector.photos - connector.labelled} left"
    return "Train", "Next: train again" if connector.versions else "Next: train"


def scores(report: LandmarkReport) -> dict[str, str]:
    """How a landmark model did, by a short name for each figure."""
    return {
        "Median error": "not measured" if report.median is None else f"{report.median:.2f} px",
        "Within 2 px": f"{100 * report.share_within(2):.0f} %",
        "Found": f"{report.found} of {report.instances}",
        "False": str(report.false + report.false_on_boards),
    }
