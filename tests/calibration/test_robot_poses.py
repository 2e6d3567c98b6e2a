from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from core.calibration import Mount
from core.calibration.hand_eye import USUAL_HEADER, Convention, RotationForm, Stated, read_robot_poses, samples_from
from core.errors import BadInput
from core.geometry import Pose
from tests.calibration.samples import samples

CLEAN = f"{USUAL_HEADER}\na.png,0.5,-0.25,1.125,3,0,-0.5\nb.png,0.25,0,1,0.5,2,0\n"
NUMBERS = [[0.5, -0.25, 1.125, 3, 0, -0.5], [0.25, 0, 1, 0.5, 2, 0]]
WRITERS = {
    RotationForm.VECTOR: lambda rotation: rotation.as_rotvec(degrees=True),
    RotationForm.WXYZ: lambda rotation: rotation.as_quat(scalar_first=True),
    RotationForm.XYZW: lambda rotation: rotation.as_quat(),
    RotationForm.FIXED_XYZ: lambda rotation: rotation.as_euler("xyz", degrees=True),
    RotationForm.ZYX: lambda rotation: rotation.as_euler("ZYX", degrees=True),
    RotationForm.XYZ: lambda rotation: rotation.as_euler("XYZ", degrees=True),
    RotationForm.ZYZ: lambda rotation: rotation.as_euler("ZYZ", degrees=True),
}
made = cache(lambda: samples(count=8))


def table(tmp_path, text, encoding="utf-8", stated=None):
    (tmp_path / "robot.csv").write_bytes(text.encode(encoding))
    return read_robot_poses(tmp_path / "robot.csv", stated)


def read_back(tmp_path, header, rotation, stated=None, mount=Mount.WRIST, roll=0):
    """The samples written in mm and degrees, and read with the photos' help."""
    lines = [header]
    for sample in made():
        pose = sample.base_from_flange
        numbers = np.roll([*1000 * pose.translation, *WRITERS[rotation](Rotation.from_matrix(pose.rotation))], roll)
        lines.append(",".join([sample.name, *(f"{number:.5f}" for number in numbers)]))
    read, photos = table(tmp_path, "\n".join(lines), stated=stated), {each.name: each.poses for each in made()}
    return samples_from(read, read.rows_for(list(photos)), photos, mount)


@pytest.mark.parametrize(
    ("rotation", "steps"),
    [
        (RotationForm.FIXED_XYZ, [(2, 30), (1, 20), (0, 10)]),
        (RotationForm.ZYX, [(2, 10), (1, 20), (0, 30)]),
        (RotationForm.XYZ, [(0, 10), (1, 20), (2, 30)]),
        (RotationForm.ZYZ, [(2, 10), (1, 20), (2, 30)]),
    ],
)
def test_each_euler_order_is_the_product_that_its_pendants_mean(rotation, steps):
    first, second, third = (Pose.from_rotvec(np.radians(degrees) * np.eye(3)[axis]) for axis, degrees in steps)
    (pose,) = Convention(rotation, "mm", "deg").poses(np.array([[100.0, 0, 0, 10, 20, 30]]))
    assert pose.rotation == pytest.approx((first @ second @ third).rotation) and pose.translation[0] == 0.1


@pytest.mark.parametrize("rotation", WRITERS)
def test_the_photos_settle_what_the_header_leaves_open(tmp_path, rotation):
    read, convention = read_back(
        tmp_path, "image,x,y,z," + ("q1,q2,q3,q4" if rotation.numbers == 4 else "a,b,c"), rotation
    )
    assert (convention.rotation, convention.length) == (rotation, "mm")
    assert read[3].base_from_flange.matrix == pytest.approx(made()[3].base_from_flange.matrix, abs=1e-4)


@pytest.mark.parametrize(
    ("header", "rotation", "stated", "named"),
    [
        (USUAL_HEADER, RotationForm.VECTOR, None, "'rotvec' with mm and deg"),
        ("image,x_mm,y_mm,z_mm,rx_rad,ry_rad,rz_rad", RotationForm.ZYX, None, "KUKA"),
        ("image,X [mm],Y [mm],Z [mm],W,P,R", RotationForm.XYZ, None, "Stäubli"),
        ("image,x,y,z,qw,qx,qy,qz", RotationForm.XYZW, None, "quaternion x, y, z, w"),
        ("image,x_mm,y_mm,z_mm,yaw_deg,pitch_deg,roll_deg", RotationForm.VECTOR, None, "rotation vector.*header"),
        ("image,x_m,y_m,z_m,a,b,c", RotationForm.ZYX, None, "'zyx' with mm and deg"),
        ("image,x,y,z,a,b,c", RotationForm.ZYZ, Stated(RotationForm.ZYX), "'zyz'"),
        ("image,x,y,z,a,b,c", RotationForm.ZYZ, Stated(RotationForm.WXYZ), "3 numbers"),
    ],
)
def test_what_is_stated_wrongly_is_refused_with_what_fits(tmp_path, header, rotation, stated, named):
    with pytest.raises(BadInput, match=named):
        read_back(tmp_path, header, rotation, stated)


@pytest.mark.parametrize(("rotation", "roll"), [(RotationForm.VECTOR, 3), (RotationForm.XYZW, 4)])
def test_a_rotation_that_stands_before_the_position_is_named(tmp_path, rotation, roll):
    with pytest.raises(BadInput, match="rotation before the position"):
        read_back(tmp_path, "", rotation, roll=roll)


def printed(pose):
    rotation, (x, y, z) = Rotation.from_matrix(pose.rotation), pose.translation.tolist()
    fields = {"x": x, "y": y, "z": z, "mm": 1000 * pose.translation, "v": pose.rotvec, "q": rotation.as_quat()}
    fields |= {"e": rotation.as_euler("xyz", degrees=True), "list": pose.matrix.tolist(), "array": pose.matrix}
    flat = {"rows": pose.matrix.ravel(), "top": pose.matrix.ravel()[:12], "columns": pose.matrix.T.ravel()}
    return fields | {key: " ".join(f"{number:.7f}" for number in numbers) for key, numbers in flat.items()}


@pytest.mark.parametrize(
    ("head", "form"),
    [
        ("def a():\n  # movel(p[0,0,0,0,0,0])\n", "  movel(p[{x}, {y}, {z}, {v[0]}, {v[1]}, {v[2]}], a=1.2, v=0.25)"),
        ("", "{name}: p[{x},{y},{z},{v[0]},{v[1]},{v[2]}]"),
        (
            "&ACCESS RVP\nDEFDAT poses\n;FOLD EXTERNAL DECLARATIONS;%{PE}\n",
            "DECL E6POS XP{n}={{X {mm[0]},Y {mm[1]},Z {mm[2]},A {e[2]},B {e[1]},C {e[0]},S 6,T 27,E1 0.0}}\n"
            'DECL FDAT FP{n}={{TOOL_NO 1,BASE_NO 0,IPO_FRAME #BASE,POINT2[] " "}}',
        ),
        (
            "",
            "P[{n}]{{\n X = {mm[0]} mm,\tY = {mm[1]} mm,\tZ = {mm[2]} mm,\n"
            " W = {e[0]} deg, P = {e[1]} deg, R = {e[2]} deg\n}};",
        ),
        (
            "",
            "CONST robtarget p{n}:=[[{mm[0]},{mm[1]},{mm[2]}],[{q[3]},{q[0]},{q[1]},{q[2]}],[0,-1,0,0],[9E+09,9E+09]];",
        ),
        (
            "",
            "header:\n  seq: {n}\npose:\n  position:\n    x: {x}\n    y: {y}\n    z: {z}\n  orientation:\n"
            "    x: {q[0]}\n    y: {q[1]}\n    z: {q[2]}\n    w: {q[3]}\n---",
        ),
        (
            "",
            "Pose(position=geometry_msgs.msg.Point(x={x}, y={y}, z={z}), "
            "orientation=geometry_msgs.msg.Quaternion(x={q[0]}, y={q[1]}, z={q[2]}, w={q[3]}))",
        ),
        (
            "",
            "At time 1{n}.5\n- Translation: [{x}, {y}, {z}]"
            "\n- Rotation: in Quaternion (xyzw) [{q[0]}, {q[1]}, {q[2]}, {q[3]}]"
            "\n- Rotation: in RPY (degree) [{e[0]}, {e[1]}, {e[2]}]\n- Matrix:\n{array}",
        ),
        (
            "%time,"
            + ",".join(f"field.position.{a}" for a in "xyz")
            + ","
            + ",".join(f"field.orientation.{a}" for a in "xyzw")
            + "\n",
            "17000000{n},{x},{y},{z},{q[0]},{q[1]},{q[2]},{q[3]}",
        ),
        ("tx,ty,tz,rx,ry,rz,rw\n", "{x},{y},{z},{q[0]},{q[1]},{q[2]},{q[3]}"),
        ("# x y z rx ry rz\n", "{x} {y} {z} {v[0]} {v[1]} {v[2]}"),
        ("# timestamp tx ty tz qx qy qz qw\n", "1305031102.1{n} {x} {y} {z} {q[0]} {q[1]} {q[2]} {q[3]}"),
        ("", "1305031102.1{n} {x} {y} {z} {q[0]} {q[1]} {q[2]} {q[3]}"),
        ("", "{n},{x},{y},{z},{v[0]},{v[1]},{v[2]}"),
        ("", "[{x}, {y}, {z}, {v[0]}, {v[1]}, {v[2]}]"),
        ("", "{rows}"),
        ("image m00 m01 m02 m03\n", "{name} {top}"),
        ("", "{n} {columns}"),
        ("", "Pose {n}\n{array}\n"),
        ("{", '"{name}": {list},'),
    ],
    ids=lambda text: text[:20],
)
def test_poses_are_read_as_each_tool_prints_them(tmp_path, head, form):
    order = list(enumerate(made()))[:: -1 if "{name}" in form else 1]
    lines = [form.format(n=n + 1, name=one.name, **printed(one.base_from_flange)) for n, one in order]
    read, photos = table(tmp_path, head + "\n".join(lines)), {each.name: each.poses for each in made()}
    found, _ = samples_from(read, read.rows_for(list(photos)), photos, Mount.WRIST)
    for sample, true in zip(found, made(), strict=True):
        assert sample.base_from_flange.matrix == pytest.approx(true.base_from_flange.matrix, abs=1e-5)


def test_a_choice_overrules_the_header(tmp_path):
    assert (
        read_back(tmp_path, USUAL_HEADER, RotationForm.ZYX, Stated(RotationForm.ZYX, "mm", "deg"))[1].rotation
        is RotationForm.ZYX
    )


def test_the_wrong_mount_is_named(tmp_path):
    with pytest.raises(BadInput, match="They fit a wrist camera"):
        read_back(tmp_path, "image,x,y,z,a,b,c", RotationForm.ZYX, mount=Mount.FIXED)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("\n", "\r\n").replace(",", "\t"), "utf-16"),
        ("sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace(",png", ".png"), "utf-8"),
        ("Zelle 3, Prüfung\n\n,,,\n" + CLEAN.upper().replace("\n", "\n\n") + ",,,,,,\n", "cp1252"),
        (CLEAN.replace(",", " , ").replace("-", "\N{MINUS SIGN}").replace("a.png", "C:\\photos\\A.PNG"), "utf-8"),
        (CLEAN.replace(".png", "").replace("_m", " (m)").replace("_rad", " [rad]").replace("\n", "\r"), "utf-8"),
        ("note,rz,ry,rx,z,y,x,File name\n,0,2,.5,1,0,.25,b.png\nok,-.5,0,3,1.125,-.25,.5,a.png", "utf-8"),
        ("image,x,y,z,a,b,c\n,m,m,[m],rad,rad,rad\n" + CLEAN.split("\n", 1)[1].replace("1.125", "1.125 m"), "utf-8"),
        ("0.5 -0.25 1.125 3 0 -0.5\n0.25 0 1 0.5 2 0\n", "utf-8"),
        (CLEAN.split("\n", 1)[1], "utf-8"),
        ("x;y;z;a;b;c;Bild\nm;m;m;;;;\n0,25;0;1;0,5;2;0;b.png\n0,5;-0,25;1,125;3;0;-0,5;a.png", "utf-8"),
    ],
)
def test_a_table_reads_however_it_was_saved(tmp_path, text, encoding):
    rows = table(tmp_path, text, encoding).rows_for(["a.png", "b.png"])
    assert [rows["a.png"].tolist(), rows["b.png"].tolist()] == NUMBERS


@pytest.mark.parametrize(
    "row",
    ['a.png,"1,500",402.700,"-1,250.5",0,0,0', "a.png;1.500;402,700;-1.250,5;0;0;0", "a.png;1 500;402,7;-1250,5;0;0;0"],
)
def test_the_clear_numbers_say_which_mark_groups_the_thousands(tmp_path, row):
    assert table(tmp_path, row).numbers[0, :3].tolist() == [1500, 402.7, -1250.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "header"),
        (USUAL_HEADER, "no poses"),
        (CLEAN.replace("0.25,0,1", "0.25,nan,1"), "line 3 has 'nan' in column 3"),
        (CLEAN + "c.png,1,2\n", "line 4 has nothing"),
        (CLEAN.replace("b.png", "a.png"), "lines 2 and 3 both name"),
        (CLEAN.replace("y_m", "y_mm"), "mixes units"),
        (CLEAN.replace("1.125", "1125 mm"), "mixes units"),
        (CLEAN.replace("_m", "_in"), "m or mm"),
        (CLEAN.replace("0.5,-0.25", "0,5,-0,25"), "line 2 has more cells"),
        ("image,x,y,z,qx,qy,qz,qw\na.png,1,2,3,0,0,0,0", "no quaternion"),
        (CLEAN.replace(".png", ".jpg"), "names none of the photos"),
        ("x,y,z,a,b,c\n1,2,3,4,5,6", "1 poses for 2 photos"),
        (CLEAN.replace("b.png", "Größe.png").encode("cp1252").decode(errors="replace"), "line 3.*CSV UTF-8"),
        ('image,x,y,z,a,b,c\na.png,"1,500",0,0,0,0,90', "'1,500' in line 2 may be 1.5 or 1500"),
    ],
)
def test_a_faulty_table_is_refused_with_the_place(tmp_path, text, cause):
    with pytest.raises(BadInput, match=f"robot.csv.*{cause}"):
        table(tmp_path, text).rows_for(["a.png", "b.png"])


@settings(max_examples=150)
@given(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text(',;"\n\r\0 -.e1x°', max_size=6))
def test_any_damage_is_read_or_refused(tmp_path_factory, place, cut, put):
    with suppress(BadInput):
        read = table(tmp_path_factory.getbasetemp(), CLEAN[:place] + put + CLEAN[place + cut :])
        assert np.isfinite(read.numbers).all() and read.numbers.shape[1] in (6, 7, 12)
