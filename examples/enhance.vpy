"""Restore the faces in a clip: vspipe -c y4m -a source=IN.mp4 enhance.vpy OUT.y4m

So that it runs with no source plugin, PyAV reads the clip into memory. For real work, open it with
yours, as in `clip = vs.core.bs.VideoSource(source)`.
"""

import av
import numpy as np
import vapoursynth as vs

from streamface_plugins.vapoursynth import enhance

with av.open(globals()["source"]) as container:
    rate = container.streams.video[0].guessed_rate
    frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def fill(n, f):
    frame = f.copy()
    for plane in range(3):
        np.asarray(frame[plane])[...] = frames[n][..., plane]
    return frame


height, width, _ = frames[0].shape
blank = vs.core.std.BlankClip(None, width, height, vs.RGB24, len(frames), rate.numerator, rate.denominator)
clip = blank.std.ModifyFrame(blank, fill)

clip = enhance(clip, scale=2)

clip.resize.Bicubic(format=vs.YUV420P8, matrix_s="170m").set_output()
