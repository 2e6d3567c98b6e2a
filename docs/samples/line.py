"""Run one cycle, or ask for a grasp, over Pegwright's text link. It needs only Python.

python line.py HOST PORT cycle JOB_NUMBER SERIAL
python line.py HOST PORT grasp PART X Y Z RX RY RZ    # the flange's pose, in metres and as a rotation vector
"""

import socket
import sys
import time

IDLE, STOPPED, ABORTED, COMPLETED = 4, 2, 9, 17
FIRST_REQUEST = 1001


class Pegwright:
    def __init__(self, host: str, port: int) -> None:
        self.stream = socket.create_connection((host, port), timeout=120).makefile("rw", encoding="utf-8")

    def ask(self, *fields: object, allowed: int = 0) -> list[float]:
        print(*fields, sep=",", file=self.stream, flush=True)
        status, *numbers = map(float, self.stream.readline().strip("()\r\n").split(","))
        if status not in (0, allowed):
            sys.exit(f"{fields[0]} was refused with error {status:.0f}")
        return [status, *numbers]

    def command(self, word: str, *fields: object) -> None:
        while self.ask(word, int(self.ask("STATUS")[2]) % 65535 + 1, *fields, allowed=FIRST_REQUEST)[0]:
            pass

    def wait_for(self, state: int) -> list[float]:
        while (status := self.ask("STATUS"))[1] != state:  # asking is the heartbeat
            if status[1] in (STOPPED, ABORTED):
                sys.exit(f"The station has stopped, with error {status[8]:.0f}")
            time.sleep(0.1)
        return status


host, port, task, name, *rest = sys.argv[1:]
station = Pegwright(host, int(port))
if task == "cycle":
    station.command("RESET")
    station.wait_for(IDLE)
    station.command("START", name, *rest)
    print("good" if station.wait_for(COMPLETED)[7] == 1 else "bad")
else:
    station.ask("CONVENTION", "rotvec", "m", "rad")
    station.ask("PART", name)
    print(*station.ask("FIND", *rest)[4:])
