"""Model files: a ZIP archive of one JSON document and NumPy arrays. Loading one runs no code."""

import contextlib
import json
import math
import os
import secrets
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from learnrules.rules import Rule
from learnrules.rules.errors import DataError, PluginError, SettingError, unknown
from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.plugins import Plugin
from learnrules.rules.settings import read_settings

from .limits import require_memory
from .migration import upgrade
from .named_measures import Measure
from .network import Network
from .runs import Result

FORMAT = 2
MOST_JSON = 2**26
REBUILT = ("rule_", "settings_", "network_settings_")  # from the parts `own` and `using`


@contextlib.contextmanager
def replacing(path: str | Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file() and not target.is_dir():
        with open(path, "wb") as device:
            yield device
        return
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        with open(draft, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.is_file():
            draft.chmod(target.stat().st_mode)
        os.replace(draft, target)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Every object in the document has one key, which says what it is."""
    if isinstance(value, Network):
        value._require_fitted()
        rule = value.resolved()[0]
        title = getattr(rule, "name", "")
        if Rule.known.get(title) is not type(rule) and not is_built_in(type(rule)):
            raise PluginError(f"{type(rule).__name__} needs a name of its own to be saved. Give its class a `name`.")
        learned = {name: part for name, part in vars(value).items() if name.endswith("_") and name not in REBUILT}
        own = {name: getattr(value.rule_, name) for name in rule.settings()}
        parts = {"kind": value.name, "rule": title, "given": value.given(), "own": own, "using": vars(value._using)}
        parts["learned"] = learned
        return {"network": _encode(parts, arrays)}
    if isinstance(value, np.ndarray) and value.dtype == object:
        return {"text": _encode(value.tolist(), arrays)}
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, dict) and not all(isinstance(key, str) for key in value):
        return {"pairs": _encode(list(value.items()), arrays)}
    if isinstance(value, dict):
        return {"dict": {name: _encode(part, arrays) for name, part in value.items()}}
    if isinstance(value, list | tuple):
        return [_encode(part, arrays) for part in value]
    return (
        value.spec()
        if isinstance(value, Plugin | Measure)
        else value.item()
        if isinstance(value, np.generic)
        else value
    )


def save(network: Network, file: str | Path | IO[bytes]) -> None:
    arrays: list[np.ndarray] = []
    try:
        document = json.dumps({"product": "learnrules", "format": FORMAT, "model": _encode(network, arrays)})
    except TypeError as error:
        raise DataError(
            f"A model file holds only numbers and text, but the labels, the settings or the state hold more: {error}."
        ) from None
    opened = replacing(file) if isinstance(file, str | os.PathLike) else contextlib.nullcontext(file)
    with opened as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), document)
        for index, array in enumerate(arrays):
            with archive.open(f"{index}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(name) as member:
        read = (
            np.lib.format.read_array_header_1_0
            if np.lib.format.read_magic(member) == (1, 0)
            else np.lib.format.read_array_header_2_0
        )
        shape, _, kind = read(member)
    if math.prod(shape) * kind.itemsize > archive.getinfo(name).file_size or kind.kind not in "biufUSM":
        raise ValueError(f"{name} does not hold what its header says")
    with archive.open(name) as member:
        return np.lib.format.read_array(member, allow_pickle=False)


def _decode(value: Any, archive: zipfile.ZipFile, version: int) -> Any:
    match value:
        case {"array": int(index)}:
            return _read_array(archive, f"{index}.npy")
        case {"text": items}:
            return np.array(items, dtype=object)
        case {"dict": entries}:
            return {name: _decode(part, archive, version) for name, part in entries.items()}
        case {"pairs": pairs}:
            return {_hashable(key): part for key, part in _decode(pairs, archive, version)}
        case {"network": parts}:
            return _rebuild(_decode(parts, archive, version), version)
    return [_decode(part, archive, version) for part in value] if isinstance(value, list) else value


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if isinstance(key, list) else key


def _rebuild(parts: dict[str, Any], version: int) -> Network:
    try:
        if parts["kind"] not in Network.known:
            Rule.catalogue()  # loads the installed plug-ins
        if parts["kind"] not in Network.known:
            raise unknown("network", parts["kind"], Network.known)
        parts = upgrade(parts, version)
        network = Network.known[parts["kind"]](parts["rule"], **parts["given"])
        rule = network.resolved()[0].but(**read_settings(network.resolved()[0].settings(), parts["own"], parts["rule"]))
        using = dict.fromkeys(parts["using"]) | read_settings(network.settings, parts["using"], parts["rule"])
    except SettingError as error:
        raise PluginError(
            f"This model needs a plug-in that is not loaded, or that has changed. Name its file with --plugin. {error}"
        ) from None
    learned = {name: part for name, part in parts["learned"].items() if name.endswith("_") and name[0] != "_"}
    vars(network).update(learned)
    network.result_ = Result(*network.result_)
    network._adopt(rule, using, learned["origins_"])
    network._require_fitted()
    return network


def load(path: str | Path | IO[bytes]) -> Any:
    """The network in a model file."""
    try:
        with zipfile.ZipFile(path) as archive:
            # Model files are not compressed, so one that has been zipped again may swell only so far.
            size, packed = (
                sum(getattr(info, field) for info in archive.infolist()) for field in ("file_size", "compress_size")
            )
            if size > 20 * packed + MOST_JSON or archive.getinfo("model.json").file_size > MOST_JSON:
                raise DataError(
                    f"{path} would unpack to {size / 1e6:,.0f} MB, far more than a model file of its size holds."
                )
            require_memory(size, f"The model {path}", "Load it on a larger machine.")
            document = json.loads(archive.read("model.json"))
            if document["format"] > FORMAT:
                raise DataError(
                    f"{path} has format {document['format']}, newer than this learnrules reads ({FORMAT}). "
                    "Upgrade learnrules."
                )
            return _rebuild(_decode(document["model"]["network"], archive, document["format"]), document["format"])
    except (DataError, PluginError):
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:
        raise DataError(
            f"{path} is not a learnrules model, or it is cut off or damaged ({error}). Save it again."
        ) from error
