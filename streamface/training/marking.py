"""Write a mask beside each photograph, so that `streamface train` learns from its real occluders.

DINOv2 describes each small square of a face. A linear probe learns from drawn occluders which
descriptions are of one, and carries over to real ones far better than a network trained on drawings alone.
It then learns again from what it is sure of. A photograph that has a mask keeps it.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from streamface.alignment import fit
from streamface.arrays import F32, Array
from streamface.geometry import resize, warp
from streamface.stages.deocclusion.eyewear import is_tinted
from streamface.stages.deocclusion.grid import GRID, SHAPE, blob
from streamface.stages.deocclusion.shape import OUTLINE
from streamface.stages.deocclusion.stills import read_still
from streamface.training import occluders
from streamface.training.bare import has_line_across_nose
from streamface.training.canvas import Canvas, polygon
from streamface.training.hands import draw_hand
from streamface.training.portraits import MASK_SUFFIX, Portrait, load_portraits, photographs

CELL, PATCH = 8, 14  # the side of a square on the grid, and as DINOv2 sees it
MEAN, SPREAD = np.array([0.485, 0.456, 0.406], np.float32), 0.226  # of the pictures that it learned from
DRAWN, STEPS = 1200, 2000
# The chances that are doubtful, likely and sure. A probe that has seen only drawings is timid.
TIMID, PRACTISED = (0.06, 0.16, 0.5), (0.15, 0.33, 0.75)
UNSURE = 128
EYES = blob((0, 0.05), (1, 0.4), 4) > 0


def on_grid(portrait: Portrait) -> Canvas:
    assert portrait.landmarks.mesh is not None
    place, labels = fit(portrait.landmarks.points, GRID), np.zeros((2, *SHAPE), np.float32)
    pixels, mesh = portrait.picture.rgb(place, GRID.size), place.inverse(portrait.landmarks.mesh)
    random = np.random.default_rng(list(portrait.path.name.encode(errors="replace")))
    return Canvas(pixels, labels, mesh, portrait.picture.planes[0], random)


def drawn_on(portrait: Portrait) -> Canvas:
    canvas = on_grid(portrait)
    if canvas.chance(0.45):
        occluders.glasses(canvas, dark=canvas.chance(0.65))
    for draw, chance in (occluders.face_mask, 0.15), (occluders.thing, 0.3), (occluders.microphone, 0.15):
        if canvas.chance(chance):
            draw(canvas)
    if canvas.chance(0.4):
        occluders.hand(canvas, draw_hand(canvas.random))
    return canvas


@torch.no_grad()
def describe(model: torch.nn.Module, canvases: Sequence[Canvas]) -> Tensor:
    """(faces, squares, features)."""
    size = GRID.size[0] // CELL * PATCH, GRID.size[1] // CELL * PATCH
    pictures = (resize((each.pixels.clip(0, 1) - MEAN) / SPREAD, size, cv2.INTER_CUBIC) for each in canvases)
    inputs = (torch.from_numpy(picture).permute(2, 0, 1)[None] for picture in pictures)
    return torch.cat([model(each).last_hidden_state[:, 1:] for each in inputs])


def squares(planes: Sequence[Array]) -> Tensor:
    return functional.avg_pool2d(torch.tensor(np.array(planes, np.float32)), CELL).flatten(1)


def probe(features: Tensor, labels: Tensor, weights: Tensor, asked: Tensor) -> list[F32]:
    """Learn from some faces, and return each pixel's chance in the `asked` ones."""
    line = torch.nn.Linear(features.shape[2], 1)
    torch.nn.init.constant_(line.bias, -2)
    adam = torch.optim.Adam(line.parameters())
    for rate in np.linspace(1e-2, 0, STEPS):
        batch = torch.randint(len(features), (8,))
        logits = line(functional.dropout(features[batch], 0.3))[..., 0]
        adam.param_groups[0]["lr"] = float(rate)
        adam.zero_grad()
        torch.autograd.backward(
            functional.binary_cross_entropy_with_logits(logits, labels[batch], weights[batch])
        )
        adam.step()
    chances = line(asked).sigmoid().detach().numpy().reshape(len(asked), SHAPE[0] // CELL, -1)
    return [resize(chance, GRID.size, cv2.INTER_CUBIC) for chance in chances]


def mask_of(chance: F32, doubtful: float, likely: float, sure: float) -> Array:
    """A likely region with a sure part is an occluder. Its surroundings, and other doubts, are left open."""
    _, regions = cv2.connectedComponents((chance > likely).view(np.uint8))
    found = np.isin(regions, np.asarray(regions)[chance > sure])
    near = cv2.dilate(found.view(np.uint8), np.ones((9, 9), np.uint8)) > 0
    return np.where(found, 255, UNSURE * (near | (chance > doubtful))).astype(np.uint8)


def tidied(mask: Array, canvas: Canvas) -> Array:
    """Doubtful glasses and pale lenses must stay, and a photograph's black margin is no occluder."""
    if not (mask[EYES] == 255).any():
        mask[EYES] = 0
    elif (mask[EYES] == 255).sum() > 0.8 * (mask == 255).sum() and not is_tinted(canvas.pixels[..., 1]):
        mask[:] = 0
    is_black = (canvas.pixels.max(axis=2) < 0.03).view(np.uint8)
    margin = cv2.dilate(cv2.erode(is_black, np.ones((7, 7), np.uint8)), np.ones((15, 15), np.uint8)) > 0
    margin &= (mask > 0) & ~EYES
    return np.where(margin, UNSURE * (polygon(canvas.mesh[OUTLINE]) > 0), mask).astype(np.uint8)


def mark(portraits: Sequence[Portrait], model: torch.nn.Module) -> list[Array]:
    """Return each portrait's mask, on the grid."""
    torch.manual_seed(0)
    real = [on_grid(portrait) for portrait in portraits]
    plain = [portrait for portrait in portraits if not has_line_across_nose(portrait)] or portraits
    drawn = [drawn_on(portrait) for portrait in plain[:: len(plain) // DRAWN + 1]]
    features = describe(model, [*drawn, *real])
    on_face = squares([polygon(canvas.mesh[OUTLINE]) for canvas in (*drawn, *real)])
    labels, weights = squares([canvas.labels[0] for canvas in drawn]), 0.25 + 0.75 * on_face
    asked = features[len(drawn) :]
    chances = probe(features[: len(drawn)], labels, weights[: len(drawn)], asked)
    masks = [mask_of(chance, *TIMID) for chance in chances]
    found = torch.cat([labels, squares([mask == 255 for mask in masks])])
    known = torch.cat([torch.ones_like(labels), squares([mask != UNSURE for mask in masks])])
    # Few photographs show an occluder, so those that do count for more.
    stress = 1 + 2 * ((found * on_face).sum(1, keepdim=True) > 2)
    chances = probe(features, found, weights * known * stress, asked)
    return [tidied(mask_of(chance, *PRACTISED), canvas) for chance, canvas in zip(chances, real, strict=True)]


def save(portrait: Portrait, mask: Array) -> None:
    height, width = read_still(portrait.path, "photograph").shape[:2]
    to_grid = fit(portrait.landmarks.points, GRID).inverse @ portrait.to_picture
    whole = warp(mask, to_grid, (width, height), cv2.INTER_NEAREST).astype(np.uint8)
    cv2.imencode(".png", whole)[1].tofile(f"{portrait.path}{MASK_SUFFIX}")


def main() -> None:
    parser = argparse.ArgumentParser("python -m streamface.training.marking", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="of some thousands of photographs in all")
    parser.add_argument("--model", required=True, help="DINOv2: a folder, or a name on Hugging Face")
    args = parser.parse_args()
    portraits = load_portraits(photographs(args.folders))
    if not portraits:
        parser.error("there is no face in these folders")
    for portrait, mask in zip(portraits, mark(portraits, AutoModel.from_pretrained(args.model)), strict=True):
        if portrait.mask is None:
            save(portrait, mask)


if __name__ == "__main__":
    main()
