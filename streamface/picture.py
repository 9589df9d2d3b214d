"""A frame or array of any pixel format, read and painted in place, a region at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import av
import cv2
import numpy as np

from streamface.arrays import F32, Array
from streamface.colours import Colours, colours_of
from streamface.errors import StreamfaceError
from streamface.geometry import Affine, Size, cut_out, resample, sample, spread, warp

Image = av.VideoFrame | Array
_Cuts = list[tuple[Array, Affine]]  # one for each channel

_FULL_RANGE = 2  # AVCOL_RANGE_JPEG
# Formats that interleave their channels in one plane, and the order that they do it in.
_PACKED = {name: name for name in ("rgba", "bgra", "argb", "abgr", "rgb0", "bgr0", "0rgb", "0bgr")} | {
    "rgb24": "rgb",
    "bgr24": "bgr",
    "rgb48le": "rgb",
    "rgba64le": "rgba",
}
_KEPT_TAGS = ("pts", "duration", "colorspace", "color_range", "color_primaries", "color_trc")


@dataclass(frozen=True, eq=False)
class Picture:
    """Views of an image's own memory, so that only the pixels near a face are ever converted."""

    image: Image
    planes: tuple[Array, ...]  # as stored, alpha included
    channels: tuple[Array, ...]  # Y, U, V or R, G, B or Y alone; U and V may be smaller
    colours: Colours
    order: str = "rgb"  # of an array's channels

    @classmethod
    def of(cls, image: "Image | Picture", order: str = "rgb") -> "Picture":
        """View a frame, or a uint8 or uint16 array: grey, or in the `order` "rgb" or "bgr", alpha last."""
        if isinstance(image, Picture):
            return image
        return _view_frame(image) if isinstance(image, av.VideoFrame) else _view_array(image, order)

    def over(self, planes: Sequence[Array]) -> "Picture":
        """View a host's own memory, laid out like this frame's planes. `image` then only tells the format."""
        assert isinstance(self.image, av.VideoFrame)
        return replace(self, planes=tuple(planes), channels=_channels(self.image.format, planes))

    @property
    def size(self) -> Size:
        return self.channels[0].shape[1], self.channels[0].shape[0]

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.planes)

    def yuv(self, to_picture: Affine, size: Size) -> F32:
        """Sample a (3, height, width) grid of full-range YUV in 0..1. Edges are extended."""
        return _yuv(self._cuts(to_picture, size), self.colours, size)

    def yuv_later(self, to_picture: Affine, size: Size) -> Callable[[], F32]:
        """Copy what `yuv` reads, and return the rest of its work. The picture may change before that."""
        copies = [(cut.copy(), to_cut) for cut, to_cut in self._cuts(to_picture, size)]
        return partial(_yuv, copies, self.colours, size)

    def rgb(self, to_picture: Affine, size: Size) -> F32:
        """Sample a (height, width, 3) grid of RGB near 0..1, bilinearly. Edges are extended."""
        planes = cv2.merge(_sampled(self._cuts(to_picture, size), self.colours, size, cv2.INTER_LINEAR))
        return np.asarray(cv2.transform(planes, self.colours.to_rgb), np.float32)

    def luma(self, to_picture: Affine, size: Size) -> F32:
        """Sample a (height, width) grid of brightness in 0..1, bilinearly. Edges are extended."""
        is_rgb = self.colours.is_rgb  # then green stands in for it
        gain, *_, offset = (1 / self.colours.peak, 0) if is_rgb else self.colours.to_yuv[0].tolist()
        luma: F32 = sample(self.channels[is_rgb], to_picture, size, cv2.INTER_LINEAR) * gain + offset
        return luma

    def resized(self, size: Size, to_copy: Affine | None = None, into: "Picture | None" = None) -> "Picture":
        """Return a copy of this size in the same format, which is the caller's to paint.

        `to_copy` shifts and zooms, to show only a part of the picture. `into` takes the copy, if given.
        """
        copy = into or Picture.of(self._blank(size), self.order)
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
                covers = spread(cover, *grid, kernel) if isinstance(cover, np.ndarray) else cover
            region = channel[top:bottom, left:right]
            painted, added = region.astype(np.float32), spread(planes[index], *grid, kernel)
            gain, black = 1 if is_rgb else float(from_yuv[index, index]), float(from_yuv[index, 3])
            if isinstance(covers, np.ndarray):
                added *= gain
                cv2.accumulateProduct(black - painted, covers, added)
            else:
                cv2.addWeighted(added, gain, painted, -covers, black * covers, added)
            cv2.accumulateProduct(added, weights, painted)
            region[...] = np.rint(painted, out=painted).clip(0, self.colours.peak, out=painted)

    def _cuts(self, to_picture: Affine, size: Size) -> _Cuts:
        return [cut_out(channel, self._to_channel(channel) @ to_picture, size) for channel in self.channels]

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


def _yuv(cuts: _Cuts, colours: Colours, size: Size) -> F32:
    return colours.yuv(_sampled(cuts, colours, size, cv2.INTER_CUBIC))


def _sampled(cuts: _Cuts, colours: Colours, size: Size, interpolation: int) -> list[F32]:
    planes = [
        resample(*cut, size, interpolation if colours.is_rgb or index == 0 else cv2.INTER_LINEAR)
        for index, cut in enumerate(cuts)
    ]
    if len(planes) == 1:
        planes += [np.full_like(planes[0], (colours.peak + 1) / 2)] * 2
    return planes


def _crop(old: Array, new: Array, to_new: Affine) -> None:
    """Enlarge, then shift by the part of a pixel that is left: a seventh of a cubic warp's work."""
    size, (across, down) = (new.shape[1], new.shape[0]), to_new.matrix.diagonal().tolist()
    left, top, right, bottom = to_new.inverse.bounds(size, (old.shape[1], old.shape[0]), margin=2)
    large = cv2.resize(old[top:bottom, left:right], None, None, across, down, cv2.INTER_CUBIC)
    shift = to_new @ Affine.shift(left, top) @ Affine.zoom(across, down).inverse
    cv2.warpAffine(large, shift.matrix, size, new, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)


def _view_array(array: Array, order: str) -> Picture:
    is_shaped = isinstance(array, np.ndarray) and array.ndim > 1 and array.shape[2:] in ((), (3,), (4,))
    if not (is_shaped and array.size and array.dtype in (np.uint8, np.uint16)):
        raise StreamfaceError(
            "a frame must be an av.VideoFrame, or a uint8 or uint16 array of height × width"
            " (grey), height × width × 3 or height × width × 4"
        )
    channels = (array,) if array.ndim == 2 else tuple(array[..., order.index(name)] for name in "rgb")
    return Picture(array, (array,), channels, colours_of(8 * array.itemsize, array.ndim > 2, True), order)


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
    elif is_planar:
        planes = [_view_plane(plane, kind, 1)[..., 0] for plane in frame.planes]
    else:
        planes = [_view_plane(frame.planes[0], kind, 1)[..., 0], _view_plane(frame.planes[1], kind, 2)]
    is_full = frame.color_range == _FULL_RANGE or name.startswith(("yuvj", "gray"))
    colours = colours_of(bits, form.is_rgb, is_full, frame.colorspace)
    return Picture(frame, tuple(planes), _channels(form, planes), colours)


def _channels(form: av.VideoFormat, planes: Sequence[Array]) -> tuple[Array, ...]:
    if (name := form.name) in _PACKED:
        return tuple(planes[0][..., _PACKED[name].index(letter)] for letter in "rgb")
    if name in ("nv12", "nv21"):
        return planes[0], planes[1][..., int(name == "nv21")], planes[1][..., int(name == "nv12")]
    return (planes[2], planes[0], planes[1]) if form.is_rgb else tuple(planes[:3])


def _view_plane(plane: av.video.plane.VideoPlane, kind: type, depth: int) -> Array:
    item = np.dtype(kind).itemsize
    shape, strides = (plane.height, plane.width, depth), (plane.line_size, depth * item, item)
    return np.ndarray(shape, kind, plane, strides=strides)  # type: ignore[arg-type]  # it is a buffer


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
