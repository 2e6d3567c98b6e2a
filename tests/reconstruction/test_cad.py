from dataclasses import replace

import numpy as np
import pytest
import trimesh

from app.api import open_workspace
from core.errors import BadInput
from core.geometry import Intrinsics, Pose, add_error
from core.parts import ROUND, Edgelets, Mesh, PartCause
from core.pose import Picture, locator_for
from core.reconstruction.cad import read_mesh, surface_of
from core.reconstruction.symmetry.of_mesh import symmetry_of_mesh
from core.rendering import CsgShape, Studio, block, camera_at, dome, plastic, rod, table
from database import NewView

CAMERA = Intrinsics.pinhole((480, 360), 600)
SHAPE = CsgShape((block((0.06, 0.04, 0.015)), rod(0.02, 0.035, (0.015, 0.006, 0))), plastic((200, 120, 40)))
NO_EDGES = Edgelets(*np.zeros((3, 0, 3)), np.zeros((0, 1), bool), np.zeros((1, 3)))


def in_mm():
    """`SHAPE`, as two solids that cross."""
    plate = trimesh.creation.box((60, 40, 15)).apply_translation((0, 0, -7.5))
    return plate + trimesh.creation.cylinder(10, 30, sections=48).apply_translation((15, 6, -20))


def step_tetrahedron(side_mm):
    corners = side_mm * np.vstack([np.zeros(3), np.eye(3)])
    rows = [f"#{n + 1}=CARTESIAN_POINT('',({x},{y},{z}));" for n, (x, y, z) in enumerate(corners)]
    for n, (a, b, c) in enumerate([(1, 3, 2), (1, 2, 4), (1, 4, 3), (2, 3, 4)], 1):
        x, y, z = np.cross(corners[b - 1] - corners[a - 1], corners[c - 1] - corners[a - 1])
        rows.append(
            f"#{n}0=FACE_SURFACE('',(#{n}1),#{n}3,.T.);#{n}1=FACE_OUTER_BOUND('',#{n}2,.T.);"
            f"#{n}2=POLY_LOOP('',(#{a},#{b},#{c}));#{n}3=PLANE('',#{n}4);"
            f"#{n}4=AXIS2_PLACEMENT_3D('',#{a},#{n}5,$);#{n}5=DIRECTION('',({x},{y},{z}));"
        )
    return f"""ISO-10303-21;HEADER;FILE_DESCRIPTION((''),'2;1');FILE_NAME('','',(''),(''),'','','');
FILE_SCHEMA(('AUTOMOTIVE_DESIGN'));ENDSEC;DATA;{"".join(rows)}
#50=CLOSED_SHELL('',(#10,#20,#30,#40));#51=FACETED_BREP('',#50);#52=(LENGTH_UNIT()NAMED_UNIT(*)SI_UNIT(.MILLI.,.METRE.));
#53=(GEOMETRIC_REPRESENTATION_CONTEXT(3)GLOBAL_UNIT_ASSIGNED_CONTEXT((#52))REPRESENTATION_CONTEXT('',''));
#54=FACETED_BREP_SHAPE_REPRESENTATION('',(#51),#53);#55=APPLICATION_CONTEXT('');#56=PRODUCT_CONTEXT('',#55,'');
#57=PRODUCT('a','a','',(#56));#58=PRODUCT_DEFINITION_FORMATION('','',#57);#59=PRODUCT_DEFINITION_CONTEXT('',#55,'');
#60=PRODUCT_DEFINITION('','',#58,#59);#61=PRODUCT_DEFINITION_SHAPE('','',#60);
#62=SHAPE_DEFINITION_REPRESENTATION(#61,#54);ENDSEC;END-ISO-10303-21;"""


@pytest.mark.parametrize(
    ("suffix", "unit"), [("stl", "mm"), ("obj", "mm"), ("ply", "mm"), ("glb", None), ("gltf", None)]
)
def test_each_format_is_read_in_metres_and_refused_when_cut_short(tmp_path, suffix, unit):
    in_mm().apply_scale(1 if unit else 0.001).export(file := tmp_path / f"part.{suffix}")
    assert read_mesh(file, unit).box.size == pytest.approx((0.06, 0.04, 0.035), abs=1e-6)
    file.write_bytes(file.read_bytes()[:300])
    with pytest.raises(BadInput, match="cut short"):
        read_mesh(file, unit)


def test_step_brings_its_own_unit(tmp_path):
    (file := tmp_path / "part.STEP").write_text(step_tetrahedron(30.0))
    assert read_mesh(file, "in").box.size == pytest.approx([0.03] * 3)


@pytest.mark.parametrize(
    ("unit", "said"), [(None, "does not say what unit"), ("m", "80,156.1 mm across.*Is it in mm or cm")]
)
def test_a_missing_or_wrong_unit_is_named(tmp_path, unit, said):
    in_mm().export(file := tmp_path / "part.stl")
    with pytest.raises(BadInput, match=said) as refusal:
        read_mesh(file, unit)
    assert refusal.value.cause is PartCause.MESH_UNIT


@pytest.mark.parametrize(
    ("solid", "folds", "flips"),
    [
        (trimesh.creation.cylinder(20, 15, sections=6), 6, True),
        (trimesh.creation.cone(20, 30, sections=64), ROUND, False),
        (in_mm(), 1, False),
    ],
)
def test_symmetry_is_read_from_a_mesh_however_it_lies(solid, folds, flips):
    mesh = Mesh(solid.vertices / 1000, solid.faces).moved(Pose.from_rotvec((0.4, -0.9, 0.3), (0.1, 0, 0.2)))
    symmetry = symmetry_of_mesh(mesh, NO_EDGES).symmetry
    assert (symmetry.folds, symmetry.flips) == (folds, flips)


def test_a_mesh_alone_teaches_a_part_whose_grasps_stay_on_it_when_photos_are_added(tmp_path):
    studio, board_from_mesh = Studio(CAMERA), Pose.from_rotvec((0, 0, 1.0), (0.01, -0.005, 0))
    in_mm().export(file := tmp_path / "part.stl")
    with open_workspace(tmp_path / "workspace") as api:
        part = api.parts.teach("pin", mesh=file, mesh_unit="mm").part
        model = api.catalog.parts.model(part.id)
        assert part.has_mesh and model.frame.board_from_part.near(Pose.identity(), (1e-9, 1e-9))
        true = camera_at(0.7, 0.8, 0.25, roll=2)
        (found, *_) = locator_for("", model).find(
            Picture(studio.photo(true, [table(1, False), SHAPE]).image, CAMERA), 1
        )
        assert not found.rejection and add_error(found.fit.camera_from_board, true, model.points) < 0.001
        with pytest.raises(BadInput, match="knows no camera"):
            api.parts.locate(part, tmp_path)

        api.parts.set_frame(part, replace(model.frame, grasps={"top": Pose.from_translation((0, 0, -0.03))}))
        white = replace(SHAPE, finish=plastic((230, 230, 230)), shadow=False).moved(board_from_mesh)
        views = studio.views(dome(12, 0.25, (0, 0, -0.015)), [white])
        photos = [
            NewView(v.photo.name, v.photo.load(), camera=CAMERA, camera_from_board=v.camera_from_board) for v in views
        ]
        api.catalog.writable().parts.add_views(part.id, photos)
        api.parts.build(part)
        built = api.catalog.parts.model(part.id)
        assert add_error(built.frame.board_from_part, board_from_mesh, model.points) < 0.001
        assert list(built.frame.grasps) == ["top"]

        api.parts.export_mesh(part, saved := tmp_path / "surface.stl")
        assert trimesh.load(saved).bounds == pytest.approx(in_mm().bounds, abs=1e-3)
    hull = surface_of(replace(model, mesh=None))
    closed = trimesh.Trimesh(hull.vertices, hull.faces)
    assert closed.volume == pytest.approx(0.06 * 0.04 * 0.015 + np.pi * 0.01**2 * 0.02, rel=0.05)
