"""The model file: arrays and JSON in the safetensors layout, with a checksum over both."""

import json
import mmap
import os
from dataclasses import fields, is_dataclass
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, get_args

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from matinee.errors import MatineeError
from matinee.files import check_writable, replacing
from matinee.threads import in_parallel

FORMAT = 1
Tensors = dict[str, NDArray[Any]]
_KINDS = {"F": "f", "I": "i", "U": "u"}


def write(path: Path, description: Any, arrays: Tensors) -> None:
    """Save JSON-ready `description` and `arrays`. Any earlier file stays whole until the end."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    text = json.dumps(description)
    metadata = {"matinee": str(FORMAT), "description": text, "checksum": checksum(text, arrays)}
    with replacing(path) as draft:
        try:
            save_file(arrays, draft, metadata)
        except SafetensorError as error:
            raise OSError(str(error)) from error


def read(path: Path, mapped: bool = True) -> tuple[Any, Tensors]:
    """What `write` saved. If `mapped`, the arrays are read-only views of the file itself."""
    try:
        with path.open("rb") as file:
            if not (header := _header(file)):
                raise MatineeError(f"{path} is not a Matinee model, or it is damaged.")
            if mapped:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                data = np.frombuffer(content, np.uint8)[8 + len(header) :]
            else:  # Unlike bytes, an array gets huge pages, which make scattered reads quicker.
                data = np.fromfile(file, np.uint8)
                data.flags.writeable = False
    except OSError as error:
        raise MatineeError(f"Could not read {path}: {error.strerror}") from error
    damaged = MatineeError(f"{path} is damaged. Restore it from a copy, or train again.")
    try:
        layout = json.loads(header)
        metadata = layout.pop("__metadata__")
        version, text = int(metadata["matinee"]), metadata["description"]
        arrays = {name: _view(data, **place) for name, place in layout.items()}
    except (ValueError, KeyError, TypeError, IndexError) as error:
        raise damaged from error
    if version > FORMAT:
        raise MatineeError(
            f"{path} is from a newer Matinee (format {version}). Upgrade to open it."
        )
    if not (version and checksum(str(text), arrays) == metadata.get("checksum")):
        raise damaged
    return json.loads(text), arrays


def checksum(text: str, arrays: Tensors) -> str:
    """XXH3 of the text and of each array's name, type, shape and bytes."""

    def of(name: str) -> bytes:
        array = arrays[name]
        label = f"{name} {array.dtype.str} {array.shape}".encode()
        return label + xxhash.xxh3_64_digest(array.reshape(-1).view(np.uint8).data)

    return xxhash.xxh3_128_hexdigest(b"".join([text.encode(), *in_parallel(of, sorted(arrays))]))


def _header(file: BinaryIO) -> bytes:
    """The JSON at the start of a model, or nothing if the file is of another kind."""
    size = int.from_bytes(file.read(8), "little")
    header = file.read(size) if size < 1 << 26 else b""
    return header if b'"matinee"' in header else b""


def _view(data: NDArray[np.uint8], dtype: str, shape: list[int], data_offsets: list[int]) -> Any:
    """safetensors' own loader would copy the array."""
    kind = f"<{_KINDS[dtype[0]]}{int(dtype[1:]) // 8}"
    return data[slice(*data_offsets)].view(kind).reshape(shape)


def flatten(value: Any, arrays: Tensors, name: str) -> Any:
    """A tree of dataclasses as JSON. Its arrays and frames go into `arrays`, named by path."""
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return {key: flatten(part, arrays, f"{name}.{key}") for key, part in parts.items()}
    if isinstance(value, pl.Series | pl.DataFrame):
        stream = BytesIO()
        pl.DataFrame(value).write_ipc(stream, compat_level=pl.CompatLevel.oldest())
        value = np.frombuffer(stream.getvalue(), np.uint8)
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    return value.item() if isinstance(value, np.generic) else value


def restore(kind: Any, node: Any, arrays: Tensors) -> Any:
    """Undo `flatten`. The types come from the code's annotations, never from the file."""
    if not isinstance(node, dict):
        return node
    for option in (kind, *get_args(kind)):
        if isinstance(option, type) and is_dataclass(option):
            return option(**{f.name: restore(f.type, node[f.name], arrays) for f in fields(option)})
    array = arrays[node["array"]]
    if kind in (pl.Series, pl.DataFrame):
        frame = pl.read_ipc(array.tobytes()).rechunk()
        return frame.to_series() if kind is pl.Series else frame
    return array


def destination(out: str | os.PathLike[str]) -> Path:
    """Where to save a model. It may replace an earlier model, but never a file of another kind."""
    path = Path(out).expanduser()
    if path.is_dir():
        raise MatineeError(f"{path} is a folder. Name a file for the model.")
    if path.is_file() and path.suffix != ".matinee" and path.stat().st_size:
        with path.open("rb") as file:
            if not _header(file):
                raise MatineeError(f"{path} exists and is not a model. Name another file.")
    check_writable(path)
    return path
