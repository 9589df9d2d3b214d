import http.client
import re
import shutil
import socket
from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from live_rig import PATIENCE, Running, sitting
from playwright.sync_api import expect, sync_playwright

import streamface
from streamface import StreamfaceError

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
NOSE = """id => document.getElementById(id).getContext("2d").getImageData(110, 58, 1, 1).data[1]"""


class Blacken:
    def apply(self, face, previous):
        pixels = face.pixels.copy()
        pixels[0] = 0
        return replace(face, pixels=pixels), None


@pytest.fixture(scope="module")
def portrait(tmp_path_factory, astronaut):
    return sitting(tmp_path_factory.mktemp("clip") / "<b>portrait.mkv", astronaut, rate=5)


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser.new_page(viewport={"width": 1000, "height": 700})


def shows(page, canvas, condition):
    for _ in range(PATIENCE * 10):
        if condition(page.evaluate(NOSE, canvas)):
            return True
        page.wait_for_timeout(100)
    return False


def status_of(url, path=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=PATIENCE)
    connection.request("GET", path or parts.path, headers=headers)
    status = connection.getresponse().status
    connection.close()
    return status


def test_the_page_shows_and_steers_the_stream(page, portrait):
    class Watch(Blacken):
        def apply(self, face, previous):
            done.append(set(face.done))
            return super().apply(face, previous)

    done, errors = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type != "error" or errors.append(message.text))
    with Running(portrait, preview=True, method="paper", stages=[Watch()]) as run:
        page.goto(run.url)
        expect(page.locator("#signal")).to_have_text("Live")
        expect(page.locator("#source")).to_have_text(str(portrait))
        expect(page.locator("#faces")).to_have_text("1")
        expect(page.locator("#fps")).to_have_text(re.compile("^[1-6]$"))
        assert shows(page, "before", lambda green: green > 100)
        assert shows(page, "after", lambda green: green < 30)

        box = page.locator("#picture").bounding_box()
        page.mouse.click(box["x"] + box["width"] / 4, box["y"] + box["height"] / 2)
        assert page.locator("#handle").bounding_box()["x"] == pytest.approx(
            box["x"] + box["width"] / 4, abs=8
        )

        page.get_by_label("Strength").fill("0")
        assert shows(page, "after", lambda green: green > 100)
        page.get_by_label("eyes").check()
        run.until(lambda: page.wait_for_timeout(50) or done[-1] > done[0])

        page.reload()
        expect(page.locator("#percent")).to_have_text("0%")
        expect(page.get_by_label("eyes")).to_be_checked()

        bare = page.context.browser.new_page()
        bare.goto(run.url + "view")
        assert shows(bare, "after", lambda green: green > 100)
        assert not bare.inner_text("body")
        assert not errors
    expect(page.locator("#signal")).to_have_text("Stopped")
    assert page.evaluate(NOSE, "after") == 0, "no picture stays up"


def test_only_its_own_page_gets_in(portrait):
    with Running(portrait, preview=True) as run:
        url, parts = run.url, urlsplit(run.url)
        own = f"http://{parts.netloc}"
        assert parts.hostname == "127.0.0.1"
        assert len(parts.path) > 30
        assert status_of(url) == 200
        assert status_of(url + "stream", Origin=own, **UPGRADE) == 101
        for path in "/", "/view", "/stream", parts.path[:-2] + "/", "/%C3%A9/", "/wrong/stream":
            assert status_of(url, path, **UPGRADE) == 403
        for origin in "http://other.example", "null", "http://127.0.0.1:1":
            assert status_of(url + "stream", Origin=origin, **UPGRADE) == 403
        assert status_of(url, Host=f"other.example:{parts.port}") == 403
        assert status_of(url + "../preview.py") == 404
    with pytest.raises(ConnectionRefusedError):
        status_of(url)


def test_a_port_and_a_token_keep_the_address_and_a_busy_port_is_named(portrait):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with pytest.raises(StreamfaceError, match=f"port {port} .*in use"):
            streamface.live(portrait, port=port)
    with Running(portrait, preview=True, port=port, token="t" * 20) as run:
        assert run.url == f"http://127.0.0.1:{port}/{'t' * 20}/"
