"""MNIST and Fashion-MNIST: found on this computer, or downloaded once."""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

from learnrules.rules.errors import DataError

from .arrays import read_idx
from .dataset import Dataset
from .files import gunzip, read_file

INSTALLED = Path("/usr/share/datasets")  # where Debian's dataset-fashion-mnist puts its files
FILES = (
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
)


@dataclass(frozen=True)
class Source:
    """Where a set's four files are published, and their MD5 checksums."""

    help: str
    address: str
    checksums: tuple[str, ...]


SOURCES = {
    "mnist": Source(
        "70,000 handwritten digits of 28 x 28 pixels (LeCun, Cortes and Burges).",
        "https://ossci-datasets.s3.amazonaws.com/mnist/",
        (
            "f68b3c2dcbeaaa9fbdd348bbdeb94873",
            "d53e105ee54ea40749a09fcbcd1e9432",
            "9fb629c4189551a2d022fa330f9573f3",
            "ec29112dd5afa0611ce80d1b7f02629c",
        ),
    ),
    "fashion-mnist": Source(
        "70,000 pictures of clothes, of 28 x 28 pixels (Xiao, Rasul and Vollgraf, 2017).",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        (
            "8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "25c81989df183df01b3e8a0aad5dffbe",
            "bef4ecab320f06d8554ea6380940ec79",
            "bb300cfdad3c16e7a12a480ee83cd310",
        ),
    ),
}


def load(name: str) -> Dataset:
    """The training images, with the test images as `.test`."""
    paths = [INSTALLED / name / file for file in FILES]
    if not all(path.is_file() for path in paths):
        paths = _download(name)
    arrays = [read_idx(gunzip(read_file(path), str(path)), str(path)) for path in paths]
    train, test = (
        Dataset(name, X.reshape(len(X), -1), y, [], ["label"], shape=X.shape[1:], task="classify", builtin=True)
        for X, y in (arrays[:2], arrays[2:])
    )
    return replace(train, test=test)


def _download(name: str) -> list[Path]:
    import pooch

    source = SOURCES[name]
    store = pooch.create(
        pooch.os_cache("learnrules"),
        source.address,
        env="LEARNRULES_DATA",
        registry={f"{name}/{file}": f"md5:{md5}" for file, md5 in zip(FILES, source.checksums)},
        urls={f"{name}/{file}": source.address + file for file in FILES},
    )
    fetch = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=15)
    try:
        return [Path(store.fetch(file, downloader=fetch)) for file in store.registry]
    except (OSError, ValueError) as error:
        cause = "a file came with the wrong checksum" if type(error) is ValueError else type(error).__name__
        addresses = "".join(f"\n  {source.address}{file}" for file in FILES)
        raise DataError(
            f"Could not download {name} ({cause}). Put these files, still packed, in {store.abspath / name}:"
            + addresses
        ) from error
