"""Desk, the Panda's web interface, for the real panda-py to log in to."""

import json
import ssl
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import trustme
from panda_py import Desk

from tests.devices.stand_ins.panda_wire import Mode

USER, TOKEN = "line", "control-token-7"


class DeskServer(HTTPServer):
    """It begins with the controller's brakes shut and FCI off."""

    def __init__(self, controller):
        super().__init__((controller.address, 0), _Handler)
        self.controller, self.in_control = controller, None
        controller.mode, controller.fci = Mode.OTHER, False
        controller.arm = controller.arm.model_copy(update={"user": USER, "desk_port": self.server_address[1]})
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        trustme.CA().issue_cert(controller.address).configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        Thread(target=self.serve_forever, args=(0.05,)).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # without HTTPServer's look-up of the address's name
        self.server_address = self.socket.getsockname()

    def close(self):
        self.shutdown()
        self.server_close()

    def answer(self, request, headers, body):
        if request == "POST /admin/api/login":
            right = json.loads(body) == {
                "login": USER,
                "password": Desk.encode_password(USER, self.controller.password),
            }
            return (200, "session") if right else (401, "wrong login")
        if headers["Cookie"] != "authorization=session":
            return 401, "not logged in"
        match request:
            case "GET /admin/api/control-token":
                active = self.in_control and {"id": 7 if self.in_control == USER else 3, "ownedBy": self.in_control}
                return 200, json.dumps({"activeToken": active})
            case "POST /admin/api/control-token/request":
                self.in_control = USER
                return 200, json.dumps({"id": 7, "token": TOKEN})
            case "POST /desk/api/robot/open-brakes" if headers["X-Control-Token"] == TOKEN:
                self.controller.mode = Mode.IDLE
            case "POST /admin/api/control-token/fci" if TOKEN in body.decode() and self.controller.mode == Mode.IDLE:
                self.controller.fci = True
            case "DELETE /admin/api/control-token" if TOKEN in body.decode():
                self.in_control, self.controller.fci = None, False
            case "POST /admin/api/logout":
                pass
            case _:
                return 400, "refused"
        return 200, ""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, text = self.server.answer(f"{self.command} {self.path}", self.headers, body)
        self.send_response(status)
        self.send_header("Content-Length", len(text))
        self.end_headers()
        self.wfile.write(text.encode())

    do_POST = do_DELETE = do_GET

    def log_message(self, *words):
        pass
