"""`pegwright users`. No password is ever an argument, which other programs could read."""

from __future__ import annotations

from typing import Annotated

import typer

from app.cli.common import emit, open_api, read_password, say
from app.services.roles import Role

users = typer.Typer(help="List and manage the users. A workspace with none asks for no login.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]
IDLE = typer.Option(metavar="N", help="After so long without use, the login falls back to operator.")


@users.command("list")
def list_(context: typer.Context) -> None:
    """Print each user's role and idle time."""
    for user in open_api(context, read_only=True).catalog.users.all():
        emit({"user": user.name, "role": user.role, "idle_minutes": user.idle_minutes})


@users.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[Role, typer.Option(help="The first user must be an administrator.")],
    idle_minutes: Annotated[int | None, IDLE] = None,
) -> None:
    """Add a user, and ask for the password."""
    from app.services.access import USUAL_IDLE_MINUTES

    minutes = USUAL_IDLE_MINUTES if idle_minutes is None else idle_minutes
    open_api(context).access.add(name, role, _new_password(name), minutes)
    say(f"Added {name}.")


@users.command()
def change(
    context: typer.Context,
    name: Name,
    role: Annotated[Role | None, typer.Option(help="By default, it stays.")] = None,
    idle_minutes: Annotated[int | None, IDLE] = None,
) -> None:
    """Change a user's role or idle time."""
    open_api(context).access.set_rights(name, role, idle_minutes)


@users.command()
def password(context: typer.Context, name: Name) -> None:
    """Set your own password, or as an administrator anyone's."""
    open_api(context).access.set_password(name, _new_password(name))
    say(f"Set the password of {name}.")


@users.command()
def remove(context: typer.Context, name: Name) -> None:
    """Remove a user. Without the last, the workspace asks for no login again."""
    open_api(context).access.remove(name)


@users.command()
def recover(context: typer.Context, name: Name) -> None:
    """Set a lost password with no login. It first asks you to make a file in the workspace."""
    access = open_api(context).access
    access.require_recovery(name)
    access.recover(name, _new_password(name))
    say(f"Set the password of {name}. The audit trail records this override.")


def _new_password(name: str) -> str:
    return read_password(f"New password of {name}", twice=True)
