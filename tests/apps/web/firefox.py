"""Firefox, driven through Marionette, its own protocol: Playwright cannot drive a stock build."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

from helpers import program, spawn, wait_until

CONTROL = "\ue009"
PREFERENCES = {
    "marionette.port": 0,  # any free one
    # Nothing may leave the machine.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "app.normandy.enabled": False,
    # Fewer processes start sooner.
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.startup.page": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
}


@contextmanager
def firefox(profile):
    path = program("firefox-esr")
    lines = (f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    process = spawn(
        [path, "--headless", "--marionette", "--no-remote", "--profile", profile],
        env=os.environ | {"HOME": str(profile), "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        port = profile / "MarionetteActivePort"
        wait_until(lambda: port.exists() and port.read_text(), process)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            yield Session(connection.makefile("rwb"))
    finally:
        process.terminate()
        process.wait()


class Session:
    def __init__(self, stream):
        self.stream = stream
        self.receive()  # the greeting
        self.call("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def read(self, selector, attribute="textContent"):
        script = "return document.querySelector(arguments[0])[arguments[1]]"
        return self.call("ExecuteScript", script=script, args=[selector, attribute])

    def find(self, selector):
        [element] = self.call("FindElement", using="css selector", value=selector).values()
        return element

    def click(self, selector):
        self.call("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.call("ElementSendKeys", id=self.find(selector), text=text)

    def control(self, letter):
        presses = [("keyDown", CONTROL), ("keyDown", letter), ("keyUp", letter), ("keyUp", CONTROL)]
        keys = [{"type": kind, "value": key} for kind, key in presses]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])
