"""Restore the faces in an OpenCV loop: python opencv_loop.py IN.mp4 OUT.mp4"""

import sys

import cv2

import streamface

pipeline = streamface.Pipeline(scale=2, order="bgr")  # OpenCV's arrays have blue first
capture = cv2.VideoCapture(sys.argv[1])
size = pipeline.output_size(capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
writer = cv2.VideoWriter(sys.argv[2], cv2.VideoWriter.fourcc(*"mp4v"), capture.get(cv2.CAP_PROP_FPS), size)
while (frame := capture.read()[1]) is not None:
    result = pipeline.process(frame, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
    writer.write(result.image)  # a new array: `frame` is as it was
writer.release()
