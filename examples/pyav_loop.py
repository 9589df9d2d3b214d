"""Restore the faces in a PyAV loop: python pyav_loop.py IN.mp4 OUT.mp4"""

import sys

import av

import streamface

pipeline = streamface.Pipeline(scale=2)
with av.open(sys.argv[1]) as source, av.open(sys.argv[2], "w") as output:
    video = source.streams.video[0]
    width, height = pipeline.output_size(video.cctx.width, video.cctx.height)
    stream = output.add_stream("libx264", video.guessed_rate, width=width, height=height)
    for frame in source.decode(video):
        result = pipeline.process(frame, frame.time)  # a frame knows its own format and colours
        output.mux(stream.encode(result.image))
    output.mux(stream.encode())
