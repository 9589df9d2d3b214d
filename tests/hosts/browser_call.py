"""Run where loopback is the only network: calls the WebRTC example from Chromium, with a clip as the camera.

It saves a frame that came back as restored.png, the page as page.png, and prints both peers' addresses.
"""

import base64
import json
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

SERVE = """
import runpy, sys, aioice.ice
aioice.ice.get_host_addresses = lambda **_: ["127.0.0.1"]
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""
KEEP_PEER = """
window.RTCPeerConnection = class extends RTCPeerConnection {
  constructor(...args) { super(...args); window.peer = this; }
}
"""
SNAPSHOT = """(video) => {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
  canvas.getContext("2d").drawImage(video, 0, 0);
  return canvas.toDataURL().split(",")[1];
}"""
ADDRESSES = """() => [peer.localDescription, peer.remoteDescription].flatMap(
  ({sdp}) => sdp.match(/^a=candidate.*/gm).map((line) => line.split(" ")[4]))"""

script, camera = sys.argv[1:]
flags = [
    *("--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"),
    *("--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"),
    *("--allow-loopback-in-peer-connection", f"--use-file-for-fake-video-capture={camera}"),
]
with subprocess.Popen([sys.executable, "-c", SERVE, script, "--port=0"], stdout=subprocess.PIPE) as server:
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
            page.set_default_timeout(120_000)
            page.add_init_script(KEEP_PEER)
            page.goto(server.stdout.readline().decode().strip())
            page.get_by_role("button").click()
            page.wait_for_function("restored.getVideoPlaybackQuality().totalVideoFrames >= 10")
            Path("restored.png").write_bytes(base64.b64decode(page.locator("#restored").evaluate(SNAPSHOT)))
            page.screenshot(path="page.png")
            print(json.dumps(page.evaluate(ADDRESSES)))
    finally:
        server.terminate()
