"""Image files, as rows of grey pixels."""

import io
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError

from .dataset import MOST_INPUTS, Dataset
from .files import read_file, reading

MOST_PIXELS = 50_000_000
FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pbm", ".pgm", ".ppm")
SIGNATURE = re.compile(rb"\x89PNG|\xff\xd8\xff|BM.{4}\0\0|GIF8[79]a|II\*\0|MM\0\*|RIFF.{4}WEBP", re.DOTALL)


def is_image(content: bytes, name: str) -> bool:
    """Whether a file starts or is named as an image."""
    return bool(SIGNATURE.match(content)) or name.lower().endswith(SUFFIXES)


def read_folder(folder: Path, shape: tuple[int, ...] | None, two_valued: bool) -> Dataset:
    """The images in a folder, with 2.png before 10.png."""
    with reading(str(folder), "a folder"):
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    paths.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.name.casefold()))
    images = [path for path in paths if path.suffix.lower() in SUFFIXES and path.is_file()]
    if not images:
        raise DataError(f"The folder {folder} holds no images. Name a file, or a folder of images.")
    files = ((str(path), read_file(path)) for path in images)
    data = read_images(str(folder), files, len(images), shape, two_valued)
    data.left_out.update({path.name: "not an image" for path in sorted(set(paths) - set(images))})
    return data


def read_images(
    name: str, files: Iterable[tuple[str, bytes]], count: int, shape: tuple[int, ...] | None, two_valued: bool
) -> Dataset:
    """A row per image, resized to `shape`: 0 for black to 1 for white, or +1 for dark and −1 for light."""
    rows: list[np.ndarray] = []
    names = []
    for file, content in files:
        pixels = _pixels(content, file, shape, count - len(rows))
        if rows and pixels.shape != rows[0].shape:
            size, usual = ("x".join(map(str, one.shape)) for one in (pixels, rows[0]))
            raise DataError(f"{file} is {size} pixels and the first image is {usual}. Resize with --shape {usual}.")
        if two_valued:
            middle = (pixels.min() + pixels.max()) / 2 if np.ptp(pixels) else 0.5
            pixels = np.where(pixels < middle, np.float32(1), np.float32(-1))
        rows.append(pixels)
        names.append(Path(file).stem)
    X = np.reshape(rows, (count, -1))
    return Dataset(name, X, row_names=names, shape=rows[0].shape, schema={"two_valued": two_valued})


def _pixels(content: bytes, name: str, shape: tuple[int, ...] | None, still_to_read: int) -> np.ndarray:
    from PIL import Image, ImageOps

    with reading(name, "an image"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            image: Image.Image = Image.open(io.BytesIO(content), formats=FORMATS)
        except Image.UnidentifiedImageError:
            raise ValueError("its format is unknown") from None
        if image.width * image.height > MOST_PIXELS:
            raise DataError(f"{name} has more than the limit of {MOST_PIXELS:,} pixels. Scale it down.")
        size = shape[0] * shape[1] if shape else image.width * image.height
        if size > MOST_INPUTS:
            raise DataError(f"{name} would give {size:,} inputs; the limit is {MOST_INPUTS:,}. Use --shape 32x32.")
        needed = 16 * image.width * image.height + 8 * size * still_to_read
        require_memory(needed, f"Reading {name}", "Use fewer or smaller images, or --shape 32x32.")
        image = ImageOps.exif_transpose(image)
        white = 65535 if image.mode.startswith("I") else 1 if image.mode == "F" else 255
        if image.has_transparency_data:
            image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = (image.convert("L") if white == 255 else image).convert("F")
        if shape:
            image = image.resize((shape[1], shape[0]), Image.Resampling.BOX)
        return np.asarray(image) / np.float32(white)
