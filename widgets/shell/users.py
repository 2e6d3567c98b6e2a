"""Logging in, and the list of users with its forms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from PySide6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from widgets.common import Button, NumberField, Text, column, row, tipped
from widgets.history.table import Table, framed


def _password(tip: str) -> QLineEdit:
    return tipped(QLineEdit(echoMode=QLineEdit.EchoMode.Password), tip)


class _Form(QWidget):
    def __init__(self, rows: Mapping[str, QWidget], note: str = "") -> None:
        super().__init__()
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for title, field in rows.items():
            form.addRow(title, field)
        if note:
            form.addRow(Text(note, "note"))


class LoginForm(_Form):
    def __init__(self, names: Sequence[str]) -> None:
        self.name, self.password = tipped(QComboBox(), "Who you are"), _password("Your password")
        self.name.addItems(names)
        super().__init__({"Name": self.name, "Password": self.password})


class PasswordForm(_Form):
    def __init__(self, rule: str, above: Mapping[str, QWidget] = {}, note: str = "") -> None:
        self.password, self.again = _password(rule), _password("The same once more")
        super().__init__({**above, "Password": self.password, "Again": self.again}, f"{rule}. {note}".strip())


class UserForm(PasswordForm):
    def __init__(self, roles: Sequence[str], max_idle_minutes: int, rule: str, note: str) -> None:
        self.name = tipped(QLineEdit(), "As the audit trail and the cycles will give it")
        self.role = tipped(QComboBox(), "An operator runs jobs, a technician also teaches, an administrator does all")
        self.role.addItems(roles)
        self.idle = NumberField("The idle time", 1, max_idle_minutes, value=1, unit="min")
        tipped(self.idle, "After so long without use, the login falls back to operator")
        super().__init__(rule, {"Name": self.name, "Role": self.role, "Idle time": self.idle}, note)


class UserList(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.note, self.table = Text(), Table({"Name": 0, "Role": 130, "Idle time": 90})
        self.table.setMinimumSize(480, 200)
        self.add = Button("Add", "account-plus-outline", tip="Add a user")
        self.edit = Button("Change", "pencil-outline", tip="Change the chosen user's role, idle time or password")
        self.remove = Button("Remove", "delete-outline", tip="Remove the chosen user. The audit trail keeps the name.")
        self.setLayout(column(self.note, framed(self.table), row(self.add, self.edit, self.remove, None)))
