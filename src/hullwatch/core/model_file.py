"""Model files: a zip of one JSON manifest and NumPy arrays. Nothing in one is ever run."""

import dataclasses
import json
import os
import zipfile
from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np

from hullwatch.core import registry
from hullwatch.errors import InputError, ModelFileError
from hullwatch.tables.writing import atomic_write

if TYPE_CHECKING:
    from hullwatch.core.detector import Detector

FORMAT = 1
_MANIFEST = "manifest.json"

# The only types that a file can name. Each is a dataclass, and those whose arrays reach compiled
# code check them as they are built.
_SHARED_PARTS = {
    "Calibration": "core.calibration",
    "Column": "tables.schema",
    "Embedding": "tables.embedding",
    "Expectations": "core.expectations.model",
    "Forest": "numerics.forest",
    "Gaussian": "numerics.gaussian",
    "LevelView": "core.expectations.levels",
    "Mixture": "numerics.mixture",
    "NumberView": "core.expectations.numbers",
    "OneSided": "tables.direction",
    "PointIndex": "numerics.pairwise",
    "Profile": "tables.profile",
    "Schema": "tables.schema",
    "Warp": "core.expectations.sheet",
}
_PARTS = {name: f"hullwatch.{module}" for name, module in _SHARED_PARTS.items()} | {
    name: module for family in registry.FAMILIES for name, module in family.parts.items()
}


def save(model: "Detector", fitted: dict[str, Any], path: str | os.PathLike[str]) -> None:
    arrays: list[np.ndarray] = []
    manifest = {"format": FORMAT} | _encode_detector(model, fitted, arrays)
    with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest))
        for number, array in enumerate(arrays):
            with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load(path: str | os.PathLike[str]) -> "Detector":
    """Open a model that `save` wrote, in this release or an earlier one."""
    try:
        with zipfile.ZipFile(path) as archive:
            return _read(archive)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelFileError(f"cannot open {path}: {error.strerror}") from error
    except ModelFileError as error:
        raise ModelFileError(f"{path} {error}") from None
    except Exception as error:  # whatever a damaged file trips over, the user needs the same news
        cause = " ".join(str(error).split())
        raise ModelFileError(
            f"{path} is truncated, damaged or not a hullwatch model file ({cause})"
        ) from error


def _read(archive: zipfile.ZipFile) -> "Detector":
    # With no compression, a file cannot unpack to more than its own size.
    if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
        raise ValueError("it is compressed")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise ModelFileError(
            f"has format {manifest['format']}, and this release reads up to {FORMAT}: "
            "upgrade hullwatch"
        )
    model = _decode_detector(manifest, archive, set(archive.namelist()))
    # Parts that do not fit together should fail here, not on the user's data.
    probe = np.zeros((1, len(model.schema_.scored)))
    model.calibration_.p_value(model._score_cells(probe) - model.threshold_)
    model.expectations_.by_row(probe, own=False)
    return model


def _encode_detector(
    model: "Detector", fitted: dict[str, Any], arrays: list[np.ndarray]
) -> dict[str, Any]:
    name, parameters = type(model).__name__, model.get_params(deep=False)
    if all(entry.name != name for entry in registry.DETECTORS):
        raise InputError(f"{name} is not a registered detector, so it cannot be saved")
    if not isinstance(parameters["random_state"], int | np.integer):
        parameters["random_state"] = None
    return {
        "detector": name,
        "parameters": _encode(parameters, arrays),
        "fitted": _encode(fitted, arrays),
    }


def _decode_detector(
    record: dict[str, Any], archive: zipfile.ZipFile, unread: set[str]
) -> "Detector":
    parameters, fitted = (_decode(record[key], archive, unread) for key in ("parameters", "fitted"))
    model = registry.find(record["detector"]).load()(**parameters)
    if any(name.startswith("_") or not name.endswith("_") for name in fitted):
        raise ValueError("it holds more than fitted state")
    vars(model).update(fitted)
    return model


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if isinstance(value, Mapping):
        return {"mapping": [[_encode(part, arrays) for part in item] for item in value.items()]}
    if isinstance(value, tuple):
        return {"tuple": [_encode(item, arrays) for item in value]}
    if hasattr(value, "get_params"):  # a detector within a detector, fitted or not
        fitted = {name: item for name, item in vars(value).items() if name.endswith("_")}
        return _encode_detector(value, fitted, arrays)
    if type(value).__name__ in _PARTS:
        fields = {
            f.name: _encode(getattr(value, f.name), arrays) for f in dataclasses.fields(value)
        }
        return {"part": type(value).__name__, "fields": fields}
    return [_encode(item, arrays) for item in value]


def _decode(value: Any, archive: zipfile.ZipFile, unread: set[str]) -> Any:
    def decode(item: Any) -> Any:
        return _decode(item, archive, unread)

    match value:
        case {"array": int(number)}:
            unread.remove(f"{number}.npy")  # each is read once, so memory stays within file size
            with archive.open(f"{number}.npy") as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
            if array.dtype.kind not in "biuf":
                raise ValueError("it holds an array that is not numbers")
            return array
        case {"mapping": list(items)}:
            return dict(map(decode, items))
        case {"tuple": list(items)}:
            return tuple(map(decode, items))
        case {"part": str(name), "fields": dict(fields)}:
            part = getattr(import_module(_PARTS[name]), name)
            return part(**{key: decode(item) for key, item in fields.items()})
        case {"detector": str()}:
            return _decode_detector(value, archive, unread)
        case list():
            return list(map(decode, value))
        case dict():
            raise ValueError("it holds an unknown kind of value")
    return value
