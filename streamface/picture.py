"""A frame or array of any pixel format, read and painted in place, a region at a time."""

from dataclasses import dataclass
from functools import cache

import av
import cv2
import numpy as np

from streamface.arrays import F32, Array
from streamface.errors import StreamfaceError
from streamface.geometry import Affine, Size, sample, warp

Image = av.VideoFrame | Array

_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
# The weights of red and blue in luma, by AVColorSpace. Untagged video is taken for BT.601.
_BT601 = (0.299, 0.114)
_LUMA_WEIGHTS = {1: (0.2126, 0.0722), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
# Formats that interleave their channels in one plane, and the order that they do it in.
_PACKED = {name: name for name in ("rgba", "bgra", "argb", "abgr", "rgb0", "bgr0", "0rgb", "0bgr")} | {
    "rgb24": "rgb",
    "bgr24": "bgr",
    "rgb48le": "rgb",
    "rgba64le": "rgba",
}
_KEPT_TAGS = ("pts", "duration", "colorspace", "color_range", "color_primaries", "color_trc")


@dataclass(frozen=True, eq=False)
class Colours:
    """The affine map from stored values to full-range YUV in 0..1, and from that to RGB."""

    to_yuv: F32  # (3, 4)
    from_yuv: F32  # (3, 4)
    to_rgb: F32  # (3, 4), from stored values
    peak: int
    is_rgb: bool


@cache
def _colours(bits: int, is_rgb: bool, is_full: bool, weights: tuple[float, float]) -> Colours:
    red, blue = weights
    luma = np.array([red, 1 - red - blue, blue])
    rgb_to_yuv = np.eye(4)
    rgb_to_yuv[:3, :3] = luma, ((0, 0, 1) - luma) / (2 - 2 * blue), ((1, 0, 0) - luma) / (2 - 2 * red)
    rgb_to_yuv[1:3, 3] = 0.5
    peak, level = 2**bits - 1, 2 ** (bits - 8)
    if is_rgb:
        to_yuv = rgb_to_yuv @ np.diag([1 / peak] * 3 + [1])
    else:
        black, white, swing = (0, peak, peak) if is_full else (16 * level, 219 * level, 224 * level)
        to_yuv = np.diag([1 / white, 1 / swing, 1 / swing, 1])
        to_yuv[:3, 3] = -black / white, 0.5 - 128 * level / swing, 0.5 - 128 * level / swing
    maps = to_yuv, np.linalg.inv(to_yuv), np.linalg.inv(rgb_to_yuv) @ to_yuv
    to_yuv, from_yuv, to_rgb = (matrix[:3].astype(np.float32) for matrix in maps)
    return Colours(to_yuv, from_yuv, to_rgb, peak, is_rgb)


@dataclass(frozen=True, eq=False)
class Picture:
    """Views of an image's own memory, so that only the pixels near a face are ever converted."""

    image: Image
    planes: tuple[Array, ...]  # as stored, alpha included
    channels: tuple[Array, ...]  # Y, U, V or R, G, B or Y alone; U and V may be smaller
    colours: Colours
    order: str = "rgb"  # of an array's channels

    @classmethod
    def of(cls, image: Image, order: str = "rgb") -> "Picture":
        """View a frame, or a uint8 or uint16 array: grey, or in the `order` "rgb" or "bgr", alpha last."""
        return _view_frame(image) if isinstance(image, av.VideoFrame) else _view_array(image, order)

    @property
    def size(self) -> Size:
        return self.channels[0].shape[1], self.channels[0].shape[0]

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.planes)

    def yuv(self, to_picture: Affine, size: Size) -> F32:
        """Sample a (3, height, width) grid of full-range YUV in 0..1. Edges are extended."""
        planes = self._sample(to_picture, size, cv2.INTER_CUBIC)
        return _mix(self.colours.to_yuv, planes, self.colours.is_rgb)

    def rgb(self, to_picture: Affine, size: Size) -> F32:
        """Sample a (height, width, 3) grid of RGB near 0..1, bilinearly. Edges are extended."""
        planes = cv2.merge(self._sample(to_picture, size, cv2.INTER_LINEAR))
        return np.asarray(cv2.transform(planes, self.colours.to_rgb), np.float32)

    def luma(self, to_picture: Affine, size: Size) -> F32:
        """Sample a (height, width) grid of brightness in 0..1, bilinearly. Edges are extended."""
        if self.colours.is_rgb:
            return sample(self.channels[1], to_picture, size, cv2.INTER_LINEAR) / self.colours.peak
        gain, *_, offset = self.colours.to_yuv[0].tolist()
        return sample(self.channels[0], to_picture, size, cv2.INTER_LINEAR) * gain + offset

    def resized(self, size: Size, to_copy: Affine | None = None) -> "Picture":
        """Return a copy of this size in the same format, which is the caller's to paint.

        `to_copy` shifts and zooms, to show only a part of the picture.
        """
        copy = Picture.of(self._blank(size), self.order)
        for old, new in zip(self.planes, copy.planes, strict=True):
            if to_copy:
                _crop(old, new, copy._to_channel(new) @ to_copy @ self._to_channel(old).inverse)
            elif old.shape == new.shape:
                new[...] = old
            else:
                cv2.resize(old, (new.shape[1], new.shape[0]), new, interpolation=cv2.INTER_CUBIC)
        return copy

    def paint(self, to_picture: Affine, pixels: F32, cover: F32 | float, weight: F32) -> None:
        """Add `weight` × (`pixels` − `cover` × the picture).

        pixels: (3, height, width) YUV, already multiplied by its opacity `cover`, or with a `cover` of 0
        a mere change. cover: (height, width), or one number for all. weight: (height, width).
        """
        from_yuv, is_rgb = self.colours.from_yuv, self.colours.is_rgb
        planes = np.tensordot(from_yuv[:, :3], pixels, 1) if is_rgb else pixels
        for index, channel in enumerate(self.channels):
            kernel = cv2.INTER_CUBIC if is_rgb or index == 0 else cv2.INTER_LINEAR
            if index == 0 or (index == 1 and not is_rgb):  # the later channels share this grid
                to_channel = self._to_channel(channel) @ to_picture
                within = channel.shape[1], channel.shape[0]
                left, top, right, bottom = to_channel.bounds((weight.shape[1], weight.shape[0]), within)
                grid = to_channel.inverse @ Affine.shift(left, top), (right - left, bottom - top)
                weights = warp(weight, *grid, cv2.INTER_LINEAR, extend=False)
                covers = warp(cover, *grid, kernel) if isinstance(cover, np.ndarray) else cover
            region = channel[top:bottom, left:right]
            painted, added = region.astype(np.float32), warp(planes[index], *grid, kernel)
            gain, black = 1 if is_rgb else float(from_yuv[index, index]), float(from_yuv[index, 3])
            if isinstance(covers, np.ndarray):
                added *= gain
                cv2.accumulateProduct(black - painted, covers, added)
            else:
                cv2.addWeighted(added, gain, painted, -covers, black * covers, added)
            cv2.accumulateProduct(added, weights, painted)
            region[...] = np.rint(painted, out=painted).clip(0, self.colours.peak, out=painted)

    def _sample(self, to_picture: Affine, size: Size, interpolation: int) -> list[F32]:
        planes = []
        for index, channel in enumerate(self.channels):
            kernel = interpolation if self.colours.is_rgb or index == 0 else cv2.INTER_LINEAR
            planes.append(sample(channel, self._to_channel(channel) @ to_picture, size, kernel))
        if len(planes) == 1:
            planes += [np.full_like(planes[0], (self.colours.peak + 1) / 2)] * 2
        return planes

    def _to_channel(self, channel: Array) -> Affine:
        width, height = self.size
        return Affine.zoom(1 / round(width / channel.shape[1]), 1 / round(height / channel.shape[0]))

    def _blank(self, size: Size) -> Image:
        if not isinstance(self.image, av.VideoFrame):
            return np.empty((size[1], size[0], *self.image.shape[2:]), self.image.dtype)
        frame = av.VideoFrame(*size, self.image.format.name)
        for tag in _KEPT_TAGS:
            setattr(frame, tag, getattr(self.image, tag))
        if self.image.time_base:
            frame.time_base = self.image.time_base
        return frame


def _crop(old: Array, new: Array, to_new: Affine) -> None:
    """Enlarge, then shift by the part of a pixel that is left: a seventh of a cubic warp's work."""
    size, (across, down) = (new.shape[1], new.shape[0]), to_new.matrix.diagonal().tolist()
    left, top, right, bottom = to_new.inverse.bounds(size, (old.shape[1], old.shape[0]), margin=2)
    large = cv2.resize(old[top:bottom, left:right], None, None, across, down, cv2.INTER_CUBIC)
    shift = to_new @ Affine.shift(left, top) @ Affine.zoom(across, down).inverse
    cv2.warpAffine(large, shift.matrix, size, new, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)


def _mix(matrix: F32, planes: list[F32], is_dense: bool) -> F32:
    """Apply a (3, 4) colour map. Between two kinds of YUV it is diagonal, and three times cheaper."""
    if is_dense:
        mixed = np.tensordot(matrix[:, :3], np.stack(planes), 1)
    else:
        mixed = np.empty((3, *planes[0].shape), np.float32)
        for index, plane in enumerate(planes):
            np.multiply(plane, matrix[index, index], out=mixed[index])
    mixed += matrix[:, 3, None, None]
    return mixed


def _view_array(array: Array, order: str) -> Picture:
    is_shaped = isinstance(array, np.ndarray) and array.ndim > 1 and array.shape[2:] in ((), (3,), (4,))
    if not (is_shaped and array.size and array.dtype in (np.uint8, np.uint16)):
        raise StreamfaceError(
            "a frame must be an av.VideoFrame, or a uint8 or uint16 array of height × width"
            " (grey), height × width × 3 or height × width × 4"
        )
    channels = (array,) if array.ndim == 2 else tuple(array[..., order.index(name)] for name in "rgb")
    return Picture(
        array, (array,), channels, _colours(8 * array.itemsize, array.ndim > 2, True, _BT601), order
    )


def _view_frame(frame: av.VideoFrame) -> Picture:
    form = frame.format
    name, bits = form.name, form.components[0].bits
    is_planar = name.startswith(("yuv", "gray", "gbr")) and len(frame.planes) == len(form.components)
    if not (name in _PACKED or name in ("nv12", "nv21") or (is_planar and bits <= 16 and "f" not in name)):
        return _view_frame(frame.reformat(format=_viewable(frame)))
    if frame.planes[0].line_size < 0:  # stored bottom-up, which only a conversion undoes
        return _view_frame(
            frame.reformat(format="gbrap16le" if form.is_rgb else "yuva444p16le").reformat(format=name)
        )
    if form.is_big_endian:
        return _view_frame(frame.reformat(format=name.removesuffix("be") + "le"))
    kind = np.uint8 if bits == 8 else np.uint16
    if name in _PACKED:
        planes = [_view_plane(frame.planes[0], kind, len(_PACKED[name]))]
        channels = [planes[0][..., _PACKED[name].index(letter)] for letter in "rgb"]
    elif is_planar:
        planes = [_view_plane(plane, kind, 1)[..., 0] for plane in frame.planes]
        channels = [planes[2], planes[0], planes[1]] if form.is_rgb else planes[:3]
    else:
        planes = [_view_plane(frame.planes[0], kind, 1)[..., 0], _view_plane(frame.planes[1], kind, 2)]
        channels = [planes[0], planes[1][..., int(name == "nv21")], planes[1][..., int(name == "nv12")]]
    is_full = frame.color_range == _FULL_RANGE or name.startswith(("yuvj", "gray"))
    colours = _colours(bits, form.is_rgb, is_full, _LUMA_WEIGHTS.get(frame.colorspace, _BT601))
    return Picture(frame, tuple(planes), tuple(channels), colours)


def _view_plane(plane: av.video.plane.VideoPlane, kind: type, depth: int) -> Array:
    item = np.dtype(kind).itemsize
    shape, strides = (plane.height, plane.width, depth), (plane.line_size, depth * item, item)
    return np.ndarray(shape, kind, plane, strides=strides)


def _viewable(frame: av.VideoFrame) -> str:
    """Name a format that holds all that this frame's does."""
    components = frame.format.components
    is_deep = components[0].bits > 8
    has_alpha = frame.format.has_palette or any(component.is_alpha for component in components)
    if has_alpha:
        return "rgba64le" if is_deep else "rgba"
    if frame.format.is_rgb:
        return "rgb48le" if is_deep else "rgb24"
    return "yuv444p16le" if is_deep else "yuv444p"
