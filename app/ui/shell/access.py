"""Logging in and out, and managing the users. The API enforces the roles; the window only follows them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QGuiApplication, QWindow
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from app.services.access import MAX_IDLE_MINUTES, MIN_PASSWORD_CHARACTERS, USUAL_IDLE_MINUTES, require_same
from app.services.roles import Role
from app.ui.workbench import Workbench
from core.errors import PegwrightError
from database.users import User
from widgets.common import block
from widgets.common.dialogs import PENDING, ask, confirm, inform
from widgets.history.table import Line
from widgets.operator.screen import OperatorScreen
from widgets.shell.frame import Shell
from widgets.shell.users import LoginForm, PasswordForm, UserForm, UserList

RULE = f"At least {MIN_PASSWORD_CHARACTERS} characters"
NO_USERS = (
    "There are no users, so anyone may change anything. Once you add an administrator, whoever has not logged in gets "
    "only the operator's screen."
)
SOME_USERS = "Whoever has not logged in is an operator. STOP never needs a login."
_USE = QEvent.Type.MouseButtonPress, QEvent.Type.KeyPress, QEvent.Type.Wheel, QEvent.Type.TouchBegin

Work = Callable[[], object]


class AccessPresenter(QObject):
    role_changed = Signal()

    def __init__(self, bench: Workbench, shell: Shell, screen: OperatorScreen) -> None:
        super().__init__(shell)
        self._bench, self._shell, self._screen, self._session = bench, shell, screen, bench.api.session
        self._access, self._shown = bench.api.access, object()
        self._list: UserList | None = None
        self._watched: QWindow | None = None
        add = shell.menu.add
        self.users = add("Users...", "account-multiple-outline", "Who may log in, and as what", self._show_users)
        self.own_password = add("Change my password...", "key-outline", "Set a new one", self._ask_own_password)
        self.log_out = add("Log out", "logout", "Go to the operator's screen", self._access.log_out, "Ctrl+L")
        screen.log_in.clicked.connect(self._ask_to_log_in)
        screen.log_out.clicked.connect(lambda: self._access.log_out())

    def tick(self) -> None:
        """This is also what notices that a login has lapsed."""
        session, screen = self._session, self._screen
        if (window := QGuiApplication.focusWindow()) and window is not self._watched:
            self._watched = window
            window.installEventFilter(self)
        login = session.login
        if (now := (login, session.role, session.has_users)) == self._shown:
            return
        self._shown = now
        self._shell.who.setText(f"{login.name}, {login.role}" if login else "")
        self._shell.who.setVisible(bool(login))
        self.users.setVisible(session.may(Role.ADMINISTRATOR))
        for shown_with_a_login in (self.own_password, self.log_out, screen.log_out):
            shown_with_a_login.setVisible(bool(login))
        screen.log_in.setVisible(session.has_users and not login)
        screen.to_tabs.setVisible(session.may())
        self.role_changed.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Work at the operator's screen keeps no technician's login alive."""
        if event.type() in _USE and not self._shell.operating and (login := self._session.login):
            login.renew()
        return False

    def _ask(self, title: str, form: QWidget, verb: str, entered: Callable[[], Work]) -> None:
        """A hash takes a fifth of a second, for which Stop must not wait. The question stays open meanwhile."""

        def attempt(work: Work) -> PegwrightError | None:
            try:
                work()
            except PegwrightError as error:
                return error
            return None

        def answered(error: PegwrightError | None) -> None:
            if isValid(question):
                question.settle(error)
            self._fill_list()
            self.tick()

        def begin() -> object:
            work = entered()
            self._bench.tasks.submit("", lambda _: attempt(work), answered)
            return PENDING

        question = ask(self._shell, title, form, verb, begin)
        question.yes.setDefault(True)

    def _ask_to_log_in(self) -> None:
        def entered() -> Work:
            password = form.password.text()
            form.password.clear()
            return partial(self._access.log_in, form.name.currentText(), password)

        form = LoginForm([user.name for user in self._bench.catalog.users.all()])
        self._ask("Log in", form, "Log in", entered)
        form.password.setFocus()

    def _ask_own_password(self) -> None:
        form, name = PasswordForm(RULE), self._session.who
        self._ask("Change my password", form, "Set it", lambda: partial(self._access.set_password, name, _typed(form)))

    def _show_users(self) -> None:
        page = self._list = UserList()
        page.add.clicked.connect(self._ask_to_add)
        page.edit.clicked.connect(lambda: self._ask_to_change(self._users[page.table.currentIndex().row()]))
        page.remove.clicked.connect(lambda: self._ask_to_remove(self._users[page.table.currentIndex().row()]))
        self._fill_list()
        inform(self._shell, "Users", page)

    def _fill_list(self) -> None:
        if not ((page := self._list) and isValid(page)):
            return
        users = self._users = self._bench.catalog.users.all()
        page.note.setText(SOME_USERS if users else NO_USERS)
        page.table.clear()
        page.table.insert(0, [Line(None, (user.name, user.role, f"{user.idle_minutes} min")) for user in users])
        page.table.selectRow(0)
        for button in (page.edit, page.remove):
            button.block("" if users else "There is no user.")

    def _ask_to_add(self) -> None:
        def entered() -> Work:
            role = Role(form.role.currentText())
            return partial(self._access.add, form.name.text(), role, _typed(form), form.idle.whole())

        first = not self._session.has_users
        form = UserForm([Role.ADMINISTRATOR] if first else list(Role), MAX_IDLE_MINUTES, RULE, "")
        form.idle.set_value(USUAL_IDLE_MINUTES)
        self._ask("Add a user", form, "Add", entered)
        form.name.setFocus()

    def _ask_to_change(self, user: User) -> None:
        def change(role: Role, minutes: int, password: str) -> None:
            if password:
                self._access.set_password(user.name, password)
            self._access.set_rights(user.name, role, minutes)

        def entered() -> Work:
            return partial(change, Role(form.role.currentText()), form.idle.whole(), _typed(form))

        form = UserForm(list(Role), MAX_IDLE_MINUTES, RULE, "Leave it empty to keep the old one.")
        form.name.setText(user.name)
        block(form.name, "A name stays, so that the audit trail keeps its meaning.")
        form.role.setCurrentText(user.role)
        form.idle.set_value(user.idle_minutes)
        self._ask("Change the user", form, "Save", entered)

    def _ask_to_remove(self, user: User) -> None:
        def remove() -> None:
            self._access.remove(user.name)
            self._fill_list()

        loss = f"'{user.name}' can then no longer log in."
        loss += " With no user left, anyone may change anything." * (len(self._users) == 1)
        confirm(self._shell, "Remove this user?", loss, "Remove", remove)


def _typed(form: PasswordForm) -> str:
    return require_same(form.password.text(), form.again.text())
