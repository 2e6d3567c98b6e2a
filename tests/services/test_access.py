"""The application layer enforces the roles, whichever client asks."""

import io
from contextlib import closing
from zipfile import ZipFile

import pytest

from app.api import open_workspace
from app.link.link import Link
from app.services.access import RECOVERY_FILE
from app.services.causes import AccessCause
from app.services.line import LinkSettings
from app.services.roles import Role
from core.errors import BadInput
from core.jobs import Handshake, RunOptions, RunState
from core.jobs.steps import Wait
from core.motion.viewing import Sweep
from core.progress import Progress
from database import Catalog
from tests.database.samples import contents
from tests.waiting import until


@pytest.fixture
def api(tmp_path, staffed):
    with open_workspace(tmp_path / "workspace") as opened:
        opened.parts.create("cup")
        yield staffed(opened)


@pytest.fixture
def typing(pegwright, monkeypatch):
    """Runs the command with these lines on its standard input."""

    def run(lines, *words):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return pegwright(*words)

    return run


def refusal(attempt):
    with pytest.raises(BadInput) as refused:
        attempt()
    return refused.value.cause


def trail(catalog, last):
    return [(entry.who, entry.what) for entry in catalog.audit.every()][-last:]


def test_an_operator_runs_and_stops_a_job_and_changes_nothing(api):
    station, part = api.station, api.catalog.parts.named("cup")
    job = api.catalog.jobs.create("Job", [Wait(seconds=600)], station.setup.name)
    before, other = contents(api.catalog.folder), api.cell.choice.of_kind("aubo")
    attempts = (
        lambda: api.parts.rename(part, "pot"),
        lambda: api.parts.delete(part),
        lambda: api.parts.build(part),
        lambda: api.connectors.create("socket"),
        lambda: api.jobs.revise(job, [Wait()]),
        lambda: api.jobs.wire(job, Handshake(start_input=0)),
        lambda: api.jobs.delete(job),
        lambda: api.cell.teach_layout(station.setup.taught),
        lambda: api.cell.connect(other),
        lambda: api.cell.grip(False),
        lambda: api.runs.connect_for(job, other),
        lambda: api.runs.start(job, RunOptions(dry=True)),
        lambda: station.run(Sweep(station.calibrated)),
        lambda: Link(api, LinkSettings("127.0.0.1:0")),
        lambda: api.history.cap_pictures(0),
        lambda: api.restorer.prepare_undo(),
        lambda: api.access.add("Eve", Role.ADMINISTRATOR, "long enough"),
        lambda: api.access.set_rights("Ola", Role.ADMINISTRATOR),
        lambda: api.access.set_password("Ada", "long enough"),
        lambda: api.access.remove("Tom"),
    )
    for who in ("operator", "Ola"):
        assert {refusal(attempt) for attempt in attempts} == {AccessCause.ROLE_NEEDED}
        assert {(by, what.split(":")[0]) for by, what in trail(api.catalog, len(attempts))} == {(who, "Refused")}
        api.access.log_in("ola", "OlaOlaOla")
    assert contents(api.catalog.folder) == before and station.status().doing is None

    run = api.runs.start(job, RunOptions(wait_first=True))
    assert run.activity.state is RunState.WAITING
    api.cell.grip(False)
    until(lambda: not station.gripper.holding())
    run.activity.resume()
    api.access.log_out()
    station.stop()
    station.supervisor.wait()
    assert "Stop" in str(run.error) and run.next_unit.operator == "Ola"


def test_an_operator_turns_on_the_link_that_a_technician_has_set_and_the_line_needs_no_login(api):
    api.access.log_in("Tom", "TomTomTom")
    api.line.remember(settings := LinkSettings("127.0.0.1:0"))
    job = api.jobs.revise(api.jobs.create("Job"), [Wait(seconds=600)])
    api.access.log_out()
    with closing(Link(api, settings)):
        api.line.hand_over()
        with api.station.control.as_line():
            api.runs.start(job, RunOptions())
        assert api.station.status().in_run
        api.station.stop()


def test_a_technician_manages_no_users_and_falls_back_to_operator_when_idle(api, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("app.services.roles.monotonic", lambda: now[0])
    assert refusal(lambda: api.access.log_in("Tom", "AdaAdaAda")) is AccessCause.LOGIN_FAILED
    api.access.log_in("Tom", "TomTomTom")
    assert refusal(lambda: api.access.set_rights("Tom", Role.ADMINISTRATOR)) is AccessCause.ROLE_NEEDED
    for name in ("pot", "pan"):  # each change starts the ten minutes anew
        now[0] += 599
        api.parts.create(name)
    now[0] += 601
    assert refusal(lambda: api.parts.create("lid")) is AccessCause.ROLE_NEEDED
    assert trail(api.catalog, 3) == [
        ("Tom", "Created the part 'pan'"),
        ("Tom", "Logged out after being idle"),
        ("operator", "Refused: Created the part 'lid'"),
    ]


def test_an_administrator_always_remains_until_the_last_user_goes(api):
    access = api.access
    access.log_in("Ada", "AdaAdaAda")
    assert refusal(lambda: access.remove("Ada")) is AccessCause.ADMINISTRATOR_NEEDED
    assert refusal(lambda: access.set_rights("Ada", Role.TECHNICIAN)) is AccessCause.ADMINISTRATOR_NEEDED
    assert refusal(lambda: access.set_password("Tom", "short")) is AccessCause.PASSWORD_UNUSABLE
    for name in ("Tom", "Ola", "Ada"):
        access.remove(name)
    assert api.session.login is None and api.parts.create("pot")
    assert refusal(lambda: access.add("Tom", Role.TECHNICIAN, "TomTomTom")) is AccessCause.ADMINISTRATOR_NEEDED


def test_no_password_is_kept_and_no_hash_leaves_with_an_export_or_a_support_bundle(api, tmp_path):
    refusal(lambda: api.access.log_in("TomTomTom", ""))  # typed into the wrong field
    assert b"TomTomTom" not in (api.catalog.folder / "catalog.sqlite").read_bytes()
    assert all(user.password_hash.startswith("$argon2id$") for user in api.catalog.users.all())
    export = api.archives.export(api.catalog.parts.named("cup"), tmp_path / "cup.pegwright", Progress()).path
    for path in (export, api.support.save_bundle()):
        with ZipFile(path) as file:
            assert not any(b"$argon2" in file.read(name) for name in file.namelist())


def test_the_command_line_logs_in_and_a_restore_takes_no_user_back(typing, staffed, tmp_path):
    backup = tmp_path / "before.pegwright"
    with open_workspace(tmp_path / "workspace") as api:
        api.parts.create("cup")
        api.archives.back_up(backup, Progress())
    assert typing(["AdaAdaAda"], "users", "add", "Ada", "--role", "administrator").status == 0
    assert typing(["AdaAdaAda", "TomTomTom"], "--user", "Ada", "users", "add", "Tom", "--role", "technician")[0] == 0
    for lines, words, error in (
        ([], ("import", backup), 950),
        ([], ("restore", backup), 950),
        (["wrong"], ("--user", "Tom", "import", backup), 951),
        (["TomTomTom"], ("--user", "Tom", "restore", backup), 950),
    ):
        ended = typing(lines, *words)
        assert ended.status == 2 and f"Error {error}" in ended.said
    assert len(typing([], "parts").rows) == 1
    assert typing(["TomTomTom"], "--user", "Tom", "import", backup).status == 0
    assert typing(["AdaAdaAda"], "--user", "Ada", "restore", backup).status == 0
    assert [row["user"] for row in typing([], "users", "list").rows] == ["Ada", "Tom"]
    assert [(row["who"], row["what"]) for row in typing([], "audit", "--last", 1).rows] == [
        ("Ada", "Restored a backup")
    ]


def test_a_lost_password_is_recovered_once_by_whoever_can_write_the_workspace(typing, staffed, tmp_path):
    with open_workspace(folder := tmp_path / "workspace") as api:
        staffed(api)
    assert "Error 954" in typing(["a new password"], "users", "recover", "Ada").said
    (folder / RECOVERY_FILE).touch()
    assert [typing(["a new password"], "users", "recover", "Ada").status for _ in range(2)] == [0, 2]
    with Catalog(folder) as catalog:
        assert trail(catalog, 2)[0] == ("operator", "Override: recovered the password of 'Ada'")
    with open_workspace(folder, user="Ada", password="a new password") as api:
        assert api.session.role is Role.ADMINISTRATOR
