"""Toy images whose factors are known exactly, small enough to train on in seconds."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor

from devae.data.dataset import Dataset
from devae.data.sources import load_data
from devae.methods.stage import Batch


def discs() -> Dataset:
    "576 discs, with the factors size, x and y."
    size, x, y = np.indices((4, 12, 12)).reshape(3, -1)
    row, column = np.indices((32, 32))[..., None] + 0.5
    inside = np.hypot(column - (7.75 + 1.5 * x), row - (7.75 + 1.5 * y)) < 4 + size
    return load_data(inside.transpose(2, 0, 1), labels={"size": size, "x": x, "y": y}, size=32)


_KINDS = [
    [*((0, up, 0.3) for up in (-1.2, -0.6, 0, 0.6, 1.2)), (0.6, 1.2, 0.3), (1.2, 1.2, 0.3)],
    [(0, 0.8, 0.55), (0, -0.2, 0.25), (0, -0.7, 0.25), (0, -1.2, 0.25)],
    [(0, 1, 0.35), (-0.87, -0.5, 0.35), (0.87, -0.5, 0.35)],
]  # fmt: skip


def _blobs(kind: int, stretch: float) -> NDArray[np.float64]:
    "The blobs of one specimen, with its centroid at 0 and a root-mean-square radius of 1."
    blobs = np.array(_KINDS[kind]) * [1, stretch, 1]
    mass = blobs[:, 2] ** 2
    blobs[:, :2] -= np.average(blobs[:, :2], axis=0, weights=mass)
    return np.asarray(blobs / np.sqrt(np.average(blobs**2 @ [1, 1, 2], weights=mass)))


def draw_specimens(table: pd.DataFrame, side: int = 32) -> Tensor:
    "An image (1, side, side) for each row of `table`: its kind, stretch, x, y, scale, angle and flip."
    rows, columns = np.indices((side, side))
    images = np.zeros((len(table), 1, side, side), np.float32)
    for image, each in zip(images, table.to_dict("records"), strict=True):
        # As complex numbers, so that dividing undoes the angle and the scale.
        seen = (columns - each["x"] - 1j * (rows - each["y"])) / (each["scale"] * np.exp(1j * each["angle"]))
        seen = -seen.conj() if each["flip"] else seen
        for right, up, width in _blobs(each["kind"], each["stretch"]):
            image += 0.7 * np.exp(-(np.abs(seen - right - 1j * up) ** 2) / (2 * width**2))
    return torch.from_numpy(images).clamp(max=1)


def specimens(count: int, kinds: int = 3, seed: int = 0) -> tuple[Tensor, pd.DataFrame]:
    "`count` images of 32 pixels, of the first `kinds` kinds, and the table that they were drawn from."
    random = np.random.default_rng(seed)
    ranges = {
        "stretch": (0.8, 1.2),
        "x": (13, 18),
        "y": (13, 18),
        "scale": (4, 5.5),
        "angle": (-np.pi, np.pi),
    }
    table = pd.DataFrame({name: random.uniform(*ends, count) for name, ends in ranges.items()})
    table = table.assign(flip=random.integers(2, size=count), kind=random.integers(kinds, size=count))
    return draw_specimens(table), table


def images_only(images):
    "A trainer's batches with no labels, from a function that returns the images at some indices."
    return lambda indices: Batch(images(indices), torch.from_numpy(indices))


def snapshots(count: int, side: int = 64) -> NDArray[np.uint8]:
    "Random crops (count, side, side, 3) of three of scikit-image's photographs, which take turns."
    from skimage import data

    random = np.random.default_rng(0)
    whole = [data.chelsea(), data.coffee(), data.immunohistochemistry()]
    corners = [(each, *random.integers(0, np.array(each.shape[:2]) - 2 * side)) for each in whole * count]
    crops = [each[y : y + 2 * side : 2, x : x + 2 * side : 2] for each, y, x in corners[:count]]
    return np.stack([np.rot90(crop, random.integers(4)) for crop in crops])


def tiny_network(folder: str, seed: int = 0) -> str:
    "Save a DINOv2 of two narrow layers with random weights, and return its `folder`."
    from transformers import Dinov2Config, Dinov2Model

    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.1}
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        Dinov2Model(Dinov2Config(**sizes, image_size=112, patch_size=28)).save_pretrained(folder)
    return folder


def rings(factors: Tensor) -> Tensor:
    "An image (1, 32, 32) for each row of `factors`: a radius, a hole and a grey, each from -3 to 3."
    radius, hole, grey = factors.T[..., None, None, None]
    distance = torch.hypot((places := torch.arange(32) - 15.5), places[:, None])
    inside = torch.minimum(11.5 + 0.8 * radius - distance, distance - 4 - 0.8 * hole)
    return (inside + 0.5).clamp(0, 1) * (0.6 + 0.1 * grey)


def cells(
    count: int, seed: int = 0, nuclear: NDArray[np.float64] | None = None
) -> tuple[Tensor, pd.DataFrame]:
    "`count` cells (2, 32, 32), with a protein and a nucleus. `nuclear` says how much is in it."
    random = np.random.default_rng(seed)
    ranges = {
        "nuclear": (0, 1),
        "radius": (8, 11),
        "stretch": (1, 1.3),
        "angle": (0, np.pi),
        "level": (0.5, 1),
    }
    table = pd.DataFrame({name: random.uniform(*ends, count) for name, ends in ranges.items()})
    table = table if nuclear is None else table.assign(nuclear=nuclear)
    nuclear, radius, stretch, angle, level = table.to_numpy().T[..., None, None]
    rows, columns = np.indices((32, 32)) - 15.5
    turned = (columns + 1j * rows) * np.exp(-1j * angle)
    distance = np.hypot(turned.real / stretch, turned.imag * stretch) / radius
    nucleus, grain = (4 - 8 * distance).clip(0, 1), 1 + 0.1 * random.normal(size=(count, 2, 32, 32))
    protein = level * (0.1 + 0.7 * nuclear * nucleus + 0.3 * (1 - nuclear) * (1 - nucleus))
    images = np.stack([protein, 0.05 + 0.6 * nucleus], 1) * grain * (distance < 1)[:, None]
    return torch.from_numpy(images).float().clamp(0, 1), table


def walking_discs(videos: int, frames: int, seed: int = 0) -> NDArray[np.uint8]:
    "The frames (videos × frames, 32, 32) of videos, in each of which a disc drifts and swells at random."
    random = np.random.default_rng(seed)
    low, high, step = np.array([[9, 9, 3], [23, 23, 7], [0.3, 0.3, 0.05]])
    walks = random.uniform(low, high, (videos, 1, 3)) + random.normal(0, step, (videos, frames, 3)).cumsum(1)
    x, y, radius = walks.clip(low, high).reshape(-1, 3).T[..., None, None]
    rows, columns = np.indices((32, 32))
    return (20 + 200 * (radius + 0.5 - np.hypot(columns - x, rows - y)).clip(0, 1)).astype(np.uint8)


def screen(fields: str, masks: str, cells_per_side: int = 5) -> pd.DataFrame:
    """Write a TIFF and a mask for each of 48 wells into two new folders, and return the plate map.

    A drug moves the protein of `cells` into the nucleus. Each well has a brightness of its own.
    """
    import tifffile

    random, count = np.random.default_rng(0), cells_per_side**2
    wells = [f"{row}{column:02}" for row in "ABCD" for column in range(1, 13)]
    dose = np.tile([0, 0.1, 0.3, 1, 3, 10], 8)
    Path(fields).mkdir()
    Path(masks).mkdir()
    for seed, (well, given) in enumerate(zip(wells, dose, strict=True)):
        nuclear = 0.15 + 0.7 * given / (given + 1) + random.normal(0, 0.07, count)
        tiles = cells(count, seed, nuclear.clip(0, 1))[0].numpy()
        numbers = (tiles[:, 1:] > 0) * np.arange(1, count + 1)[:, None, None, None]
        field, mask = (np.block([*map(list, np.split(each, cells_per_side))]) for each in (tiles, numbers))
        field = (3000 * random.uniform(0.7, 1) * field).astype(np.uint16)
        about = {"axes": "CYX", "Channel": {"Name": ["GFP", "DNA"]}}
        tifffile.imwrite(Path(fields, f"screen_{well}_s1.ome.tif"), field, metadata=about)
        tifffile.imwrite(Path(masks, f"screen_{well}_s1.tif"), mask[0].astype(np.uint16))
    return pd.DataFrame({"Well": wells, "dose": dose, "control": 1 * (dose == 10) - (dose == 0)})
