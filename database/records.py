"""The plain values that go into the catalog and come out of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.arrays import Array, Image
from core.calibration.boards import Board
from core.geometry import Intrinsics, Pose
from core.imaging import Photo, PhotoFile
from core.jobs import Handshake, Step
from core.landmarks import Marking
from core.reconstruction.carving import Corrections, MaskClick
from database.units import StepResult, Unit

if TYPE_CHECKING:
    from core.parts import CadModel, PartModel


class Side(IntEnum):
    FIRST = 0
    TURNED = 1  # the part turned over


@dataclass(frozen=True)
class Part:
    id: int
    name: str
    photos: int
    build: int  # 0 until it is built; each build counts one more
    good: bool  # the last build's verdict
    outdated: bool  # photos were added, removed or corrected since the last build
    textureless: bool  # the last build found too little texture to find it by
    trained: bool  # the last build has its detector
    own_frame: bool  # the technician has changed the proposed frame
    frame_edits: int  # also of symmetry and detector, so that whoever holds its model can tell when to load it again
    board: Board | None  # that the last build measured from
    thumbnail: Path | None
    has_mesh: bool = False  # from CAD


@dataclass(frozen=True, eq=False)
class NewView:
    name: str
    source: PhotoFile | Image  # a file is kept as it reads; a picture is kept as PNG
    side: Side = Side.FIRST
    board: Board | None = None  # None where a robot or a gantry gave the pose
    camera: Intrinsics | None = None  # None to calibrate from the photos at each build
    camera_from_board: Pose | None = None  # with a board, only a preview: each build measures it again
    clicks: tuple[MaskClick, ...] = ()


@dataclass(frozen=True, eq=False)
class StoredView:
    id: int
    photo: Photo  # its name is unique within the part
    side: Side
    board: Board | None
    camera: Intrinsics | None  # the views of one calibration share one object
    camera_from_board: Pose | None
    set_aside: str  # why the last build did not use it, if it did not
    clicks: tuple[MaskClick, ...] = ()  # that select the part, or correct its mask
    depth: Callable[[], Array] | None = None  # loads it, in metres


@dataclass(frozen=True, eq=False)
class Build:
    model: PartModel
    board: Board | None
    thumbnail: Image
    poses: Mapping[str, Pose]  # photo name -> camera_from_board, each side in the frame of its own board
    set_aside: Mapping[str, str]  # photo name -> why
    corrections: Corrections = field(default_factory=dict)  # that it was built with
    cad: CadModel | None = None  # likewise
    new_from_old: Pose | None = field(default_factory=Pose.identity)  # of the last build's frame; None if unrelated


@dataclass(frozen=True)
class Connector:
    id: int
    name: str
    landmarks: tuple[str, ...]
    photos: int
    labelled: int  # of those, the ones fit to train on
    edits: int  # so that whoever holds its photos can tell when to load them again
    versions: int
    trained_at: int | None  # the count of edits that its newest network learnt from
    thumbnail: Path | None


@dataclass(frozen=True, eq=False)
class NewPhoto:
    name: str
    source: Callable[[], bytes] | Image  # a file is kept byte for byte; a picture is kept as PNG
    camera: Intrinsics | None = None
    camera_from_board: Pose | None = None
    marking: Marking | None = None


@dataclass(frozen=True, eq=False)
class StoredPhoto:
    id: int
    photo: Photo  # its name is unique within the connector
    file: Path
    scene: int  # shared by photos between which the connector stood still, so that their poses share a frame
    camera: Intrinsics | None
    camera_from_board: Pose | None
    marking: Marking | None


class Method(StrEnum):
    P2HNET = "p2hnet"
    ORB = "orb"


@dataclass(frozen=True, eq=False)
class LandmarkModel:
    id: int
    connector_id: int
    connector: str
    version: int
    method: Method
    landmarks: tuple[str, ...]  # as they were named when it was made
    file: Path
    report: Mapping[str, Any]
    created: datetime


@dataclass(frozen=True)
class Job:
    """One revision of a job."""

    id: int  # also its number for a PLC; no other job ever gets it
    name: str
    revision: int
    steps: tuple[Step, ...]
    cell: str  # the name of the one where it was taught or checked
    handshake: Handshake


@dataclass(frozen=True)
class KeyPicture:
    seconds: float
    caption: str
    jpeg: bytes


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a replay shows."""

    trace: Array  # (n, 7): seconds, then the tool's place and the force on it in the base's frame
    marks: Sequence[tuple[float, str]]  # when the arm began to do each thing
    pictures: Sequence[KeyPicture] = ()


@dataclass(frozen=True)
class Cycle:
    succeeded: bool
    cause: str  # of a failure
    seconds: float
    peak_force: float
    versions: Mapping[str, str] = field(default_factory=dict)  # of each model that it used
    dry: bool = False  # it then counts towards no figure
    evidence: Evidence | None = field(default=None, compare=False)  # goes in with it, and is read back on its own
    error: int = 0  # the number of its cause; 0 for a success, and for a failure from before errors had numbers
    unit: Unit = field(default_factory=Unit)
    steps: tuple[StepResult, ...] = ()


@dataclass(frozen=True)
class StoredCycle:
    id: int
    cycle: Cycle
    ended: datetime
    run: int
    job_id: int
    job: str
    revision: int
    calibration: int
    simulated: bool


@dataclass(frozen=True)
class Selection:
    """Which cycles. None leaves that choice open."""

    job_id: int | None = None
    revision: int | None = None
    since: datetime | None = None
    simulated: bool | None = None
    failures_only: bool = False
    dry: bool | None = None
    marking: str = ""  # a whole serial number or lot


@dataclass(frozen=True, eq=False)
class Summary:
    good: int
    count: int
    mean_seconds: float | None  # of the good ones
    causes: Sequence[tuple[int, str, int]]  # each error's number, words and count, the commonest first
    trend: Array  # (n, 5) by stretch: cycles so far, share good, and the good ones' least, mean and most seconds
