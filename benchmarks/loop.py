"""A caller's own loop around `Pipeline`, for speed.py: python benchmarks/loop.py frames|arrays IN OUT"""

import sys

import av

from streamface import Pipeline


def main(kind: str, source: str, target: str) -> None:
    pipeline = Pipeline(scale=1)
    with av.open(source) as reader, av.open(target, "w") as writer:
        video = reader.streams.video[0]
        stream = writer.add_stream("libx264", video.average_rate, {"preset": "veryfast", "crf": "18"})
        stream.width, stream.height, stream.thread_type = video.width, video.height, "AUTO"
        for frame in reader.decode(video):
            if kind == "arrays":
                array = pipeline.process(frame.to_ndarray(format="rgb24"), frame.time).image
                restored = av.VideoFrame.from_ndarray(array, "rgb24")
            else:
                restored = pipeline.process(frame, frame.time).image
            writer.mux(stream.encode(restored))
        writer.mux(stream.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
