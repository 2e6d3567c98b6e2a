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
    RotationForm.VECTOR: lambda turn: turn.as_rotvec(degrees=True),
    RotationForm.WXYZ: lambda turn: turn.as_quat(scalar_first=True),
    RotationForm.XYZW: lambda turn: turn.as_quat(),
    RotationForm.FIXED_XYZ: lambda turn: turn.as_euler("xyz", degrees=True),
    RotationForm.ZYX: lambda turn: turn.as_euler("ZYX", degrees=True),
    RotationForm.XYZ: lambda turn: turn.as_euler("XYZ", degrees=True),
    RotationForm.ZYZ: lambda turn: turn.as_euler("ZYZ", degrees=True),
}
made = cache(lambda: samples(count=8))


def table(tmp_path, text, encoding="utf-8", stated=None):
    (tmp_path / "robot.csv").write_bytes(text.encode(encoding))
    return read_robot_poses(tmp_path / "robot.csv", stated)


def read_back(tmp_path, header, turn, stated=None, mount=Mount.WRIST):
    """The samples written in mm and degrees, and read with the photos' help."""
    lines = [header]
    for sample in made():
        pose = sample.base_from_flange
        numbers = *1000 * pose.translation, *WRITERS[turn](Rotation.from_matrix(pose.rotation))
        lines.append(",".join([sample.name, *(f"{number:.5f}" for number in numbers)]))
    read, photos = table(tmp_path, "\n".join(lines), stated=stated), {each.name: each.poses for each in made()}
    return samples_from(read.rows_for(list(photos)), photos, read.stated, mount)


@pytest.mark.parametrize(
    ("turn", "steps"),
    [
        (RotationForm.FIXED_XYZ, [(2, 30), (1, 20), (0, 10)]),
        (RotationForm.ZYX, [(2, 10), (1, 20), (0, 30)]),
        (RotationForm.XYZ, [(0, 10), (1, 20), (2, 30)]),
        (RotationForm.ZYZ, [(2, 10), (1, 20), (2, 30)]),
    ],
)
def test_each_euler_order_is_the_product_that_its_pendants_mean(turn, steps):
    first, second, third = (Pose.from_rotvec(np.radians(degrees) * np.eye(3)[axis]) for axis, degrees in steps)
    (pose,) = Convention(turn, "mm", "deg").poses(np.array([[100.0, 0, 0, 10, 20, 30]]))
    assert pose.rotation == pytest.approx((first @ second @ third).rotation) and pose.translation[0] == 0.1


@pytest.mark.parametrize("turn", RotationForm)
def test_the_photos_settle_what_the_header_leaves_open(tmp_path, turn):
    read, convention = read_back(tmp_path, "image,x,y,z," + ("q1,q2,q3,q4" if turn.quaternion else "a,b,c"), turn)
    assert (convention.rotation, convention.length) == (turn, "mm")
    assert read[3].base_from_flange.matrix == pytest.approx(made()[3].base_from_flange.matrix, abs=1e-4)


@pytest.mark.parametrize(
    ("header", "turn", "stated", "named"),
    [
        (USUAL_HEADER, RotationForm.VECTOR, None, "'rotvec' with mm and deg"),
        ("image,x_mm,y_mm,z_mm,rx_rad,ry_rad,rz_rad", RotationForm.ZYX, None, "KUKA"),
        ("image,X [mm],Y [mm],Z [mm],W,P,R", RotationForm.XYZ, None, "Stäubli"),
        ("image,x,y,z,qw,qx,qy,qz", RotationForm.XYZW, None, "quaternion x, y, z, w"),
        ("image,x,y,z,a,b,c", RotationForm.ZYZ, Stated(RotationForm.ZYX), "'zyz'"),
        ("image,x,y,z,a,b,c", RotationForm.ZYZ, Stated(RotationForm.WXYZ), "3 numbers"),
    ],
)
def test_what_is_stated_wrongly_is_refused_with_what_fits(tmp_path, header, turn, stated, named):
    with pytest.raises(BadInput, match=named):
        read_back(tmp_path, header, turn, stated)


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
        assert np.isfinite(read.numbers).all() and read.numbers.shape[1] in (6, 7)
