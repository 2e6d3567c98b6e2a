"""Makes the sample workspace of a new format: `python -m tests.database.make_sample`. Older ones are never made again.

All of it comes from the simulated cell. The connector's labels are projected, and its model is the shipped network.
"""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from app.demo.insertion_job import demonstrated
from app.demo.insertion_trials import insertion_trials
from app.runtime.cell_devices import CellChoice
from app.runtime.cell_setup import name_of
from app.runtime.inline import photograph_part
from app.services.connectors.models import labelled_photos
from app.services.connectors.photos import renew_thumbnail
from app.services.line import LinkSettings
from app.services.parts.teaching import teach_new_part
from core.calibration import BUMP, CalibrationVerdict, survey_board
from core.calibration.verdict import Figure
from core.devices.builtin import FrankaHandSettings, PandaSettings, RealSenseSettings
from core.geometry import Intrinsics
from core.imaging import Photo, PhotoFile
from core.jobs import Handshake
from core.jobs.steps import Locate, Move, Pick, Place, Signal, Wait
from core.jobs.steps.insert import Album
from core.landmarks import Marking, NetworkFinder, score, shipped_network
from core.motion import MotionCause
from core.progress import Progress
from core.sim import DEFAULT_CELL, Cell
from database import Cycle, Method, NewPhoto, NewView, Unit, Workspace, schema
from database.store import writer_of
from tests.database.samples import ADMINISTRATOR, LINE, LINK_ADDRESS, SAMPLES, api_of

SILENT = Progress()


def jpeg(image):
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 60])[1].tobytes()


def add_part(workspace, cell):
    cell.scenario.parts = "carton"
    photos = [Photo(f"{number}.jpg", photo.copy) for number, photo in enumerate(photograph_part(cell, SILENT)[::4], 1)]
    lens, halved = cell.calibrated.camera, np.array([[0.5, 0, -0.25], [0, 0.5, -0.25], [0, 0, 1]])  # for a small model
    camera = Intrinsics((lens.size[0] // 2, lens.size[1] // 2), halved @ lens.matrix, lens.distortion)
    with TemporaryDirectory() as folder:
        views = []
        for view in survey_board(photos, cell.board, lens, SILENT).views:
            small = cv2.resize(view.photo.load(), camera.size, interpolation=cv2.INTER_AREA)
            (path := Path(folder) / view.photo.name).write_bytes(jpeg(small))
            views.append(
                NewView(
                    path.name,
                    PhotoFile.of(path.name, path.read_bytes),
                    camera=camera,
                    camera_from_board=view.camera_from_board,
                )
            )
        part = teach_new_part(workspace, "Carton", views, None, SILENT).part
    frame = workspace.parts.model(part.id).frame
    workspace.parts.set_frame(part.id, replace(frame, points={"middle": frame.box.centre}))
    return part


def add_insertion(workspace, cell):
    (step, views), camera, mount = demonstrated(cell, "db25"), cell.calibrated.camera, cell.calibrated.tool_from_camera
    connectors, landmarks = workspace.connectors, step.base_from_entry.apply(step.landmarks)
    connector = connectors.create("Socket")
    photos = [
        NewPhoto(
            f"{number}.jpg",
            lambda view=view: jpeg(view.photo.load()),
            camera,
            view.camera_from_board,
            Marking.of(camera.project(view.camera_from_board.apply(landmarks))[None]),
        )
        for number, view in enumerate(views[::2], 1)
    ]
    scene, _ = connectors.add_photos(connector.id, photos)
    renew_thumbnail(workspace, connector.id)
    connector, stored = connectors.album(connector.id)
    network = shipped_network("db25").read_bytes()
    report = score(NetworkFinder(network), labelled_photos(stored)[-3:], SILENT)
    model = connectors.add_model(connector, Method.P2HNET, writer_of(network), report.model_dump())
    album = Album(connector=connector.id, scene=scene, tool_from_camera=mount)
    job = workspace.jobs.create("Insert", [step], str(name_of(DEFAULT_CELL)))
    return workspace.jobs.revise(job.id, [step.model_copy(update={"model": model.id, "album": album})])


def add_line(workspace, cell, part):
    """A real cell in name only, with the simulated one's places and calibration."""
    cells, steps = workspace.cells, (Locate(part=part.id), Pick(part=part.id), Place(part=part.id, onto=part.id))
    version = cells.add_calibration(LINE, cells.calibrations()[0].calibration, "Hand-eye")
    cells.add_report(version, BUMP, CalibrationVerdict((Figure("Shift", 0.2, "mm", 1.0),)), {})
    cells.teach(LINE.arm, cells.taught(name_of(DEFAULT_CELL).arm))
    devices = CellChoice(
        arm=PandaSettings(address="192.0.2.1"), gripper=FrankaHandSettings(), camera=RealSenseSettings(serial="1")
    )
    cells.choose(devices.model_dump(mode="json"))
    job = workspace.jobs.create(
        "Stack", [*steps, Move(waypoint=cell.calibrated.home), Wait(input=1), Signal()], str(LINE)
    )
    workspace.jobs.wire(job.id, Handshake(done_output=2))
    lost = Cycle(False, "Lost.", 2, 0, error=MotionCause.PART_NOT_FOUND, unit=Unit("SN 1", "Lot A", "Night shift"))
    workspace.history.record(workspace.history.start_run(job, version, simulated=True), lost)


def add_staff(workspace):
    api = api_of(workspace)
    api.line.remember(LinkSettings(LINK_ADDRESS))
    api.access.add(*ADMINISTRATOR)


def main():
    folder = SAMPLES / schema.REVISION
    folder.mkdir(parents=True)
    with Workspace(folder) as workspace, closing(Cell()) as cell:
        lamp = workspace.jobs.create("Lamp", [Signal()])
        photo = NewView("board", cell.camera.read().image[::8, ::8], board=cell.board)
        workspace.parts.add_views(workspace.parts.create("Sketch").id, [photo])
        api_of(workspace).archives.back_up(folder.with_suffix(".pegwright"), SILENT)
        workspace.jobs.delete(lamp.id)
        workspace.parts.delete(workspace.parts.named("Sketch").id)
        part = add_part(workspace, cell)
        assert all(trial.seated for trial in insertion_trials(workspace, add_insertion(workspace, cell), 2, seed=0))
        add_line(workspace, cell, part)
        add_staff(workspace)
    (folder / "lock").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
