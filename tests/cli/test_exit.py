import subprocess
import sys

LEAVE_A_TRAJECTORY = """
from app.cli import main
from core.motion import Trajectory
from core.geometry import Pose

def command(prog_name):
    circle = [Trajectory(Pose.identity())]
    circle.append(circle)

main.cli = command
main.main()
"""


def test_a_command_that_moved_the_arm_ends_without_a_librarys_complaint():
    ended = subprocess.run([sys.executable, "-c", LEAVE_A_TRAJECTORY], capture_output=True, text=True, check=True)
    assert ended.stderr == ""
