"""Return a browser's camera with its faces restored: python server.py, then open the address printed."""

import argparse
import asyncio
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription

from streamface_plugins.aiortc import EnhancedTrack

peers = set()


async def page(request):
    return web.FileResponse(Path(__file__).with_name("index.html"))


async def answer(request):
    if request.content_type != "application/sdp":  # which another site's page cannot send
        raise web.HTTPUnsupportedMediaType
    peer = RTCPeerConnection(RTCConfiguration(iceServers=[]))  # the default is a public STUN server
    peers.add(peer)

    @peer.on("track")
    def restore(track):
        if track.kind == "video":
            peer.addTrack(EnhancedTrack(track, scale=2))

    @peer.on("connectionstatechange")
    async def forget():
        if peer.connectionState in ("failed", "closed"):
            peers.discard(peer)
            await peer.close()

    await peer.setRemoteDescription(RTCSessionDescription(await request.text(), "offer"))
    await peer.setLocalDescription(await peer.createAnswer())
    return web.Response(text=peer.localDescription.sdp, content_type="application/sdp")


async def serve(port):
    app = web.Application()
    app.add_routes([web.get("/", page), web.post("/offer", answer)])
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    print(f"http://127.0.0.1:{runner.addresses[0][1]}/", flush=True)
    try:
        await asyncio.Event().wait()
    finally:
        await asyncio.gather(*(peer.close() for peer in peers), runner.cleanup())


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--port", type=int, default=8080, help="0 picks a free one")
with suppress(KeyboardInterrupt):
    asyncio.run(serve(parser.parse_args().port))
