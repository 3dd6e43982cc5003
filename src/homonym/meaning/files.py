"""An encoder's files, in a folder or from the Hugging Face hub. Only weights, a vocabulary and settings are read."""

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from homonym.errors import ModelError, SettingsError, import_extra
from homonym.storage.files import PathLike

EXTRA = "encoder"
MOVED = "HOMONYM_ENCODER"  # the variable that says where a stored model's encoder is now
TOKENIZER, POOLING, PROMPTS = "tokenizer.json", "1_Pooling/config.json", "config_sentence_transformers.json"

# The first that an encoder has is used. Quantised ones are three times as fast.
_WEIGHTS = (
    *("onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "model_quantized.onnx"),
    *("onnx/model.onnx", "model.onnx"),
)
_ON_THE_HUB = re.compile(r"(\w+(?:[.-]\w+)*/\w+(?:[.-]\w+)*)(?<!\.git)(?:@(\w+(?:[./-]\w+)*))?", re.ASCII)
_EXAMPLE = "such as Xenova/all-MiniLM-L6-v2"


class Identity(NamedTuple):
    """What a model or a state records of its encoder."""

    name: str  # on the hub, or a folder's path
    revision: str | None  # on the hub
    weights: str  # the file
    checksum: str

    def __str__(self) -> str:
        return f"{self.name}{f'@{self.revision}' if self.revision else ''} (checksum {self.checksum[:12]})"


class Files(NamedTuple):
    identity: Identity
    content: dict[str, bytes]


def read_encoder(given: PathLike, weights: Sequence[str] = _WEIGHTS) -> Files:
    """From a folder, or from `OWNER/NAME` or `OWNER/NAME@REVISION` on the hub."""
    if not os.fspath(given):
        raise SettingsError(f"--encoder is empty. Give a folder, or a model's name on the hub, {_EXAMPLE}.")
    if Path(given).is_dir():
        return _read(Path(given), str(Path(given).resolve()), None, weights)
    if not (named := _ON_THE_HUB.fullmatch(os.fspath(given))) or len(named[1].partition("/")[2]) > 96:
        raise SettingsError(
            f"The encoder {given} is not a folder.\nGive a folder, or a model's name on the hub, {_EXAMPLE}."
        )
    folder = _cached(named[1], named[2], weights) or _download(named[1], named[2], weights)
    return _read(folder, named[1], folder.name, weights)


def read_again(wanted: Identity) -> Files:
    """The very encoder that was recorded."""
    place = os.environ.get(MOVED) or (f"{wanted.name}@{wanted.revision}" if wanted.revision else wanted.name)
    now = f" (it is now {place})" if os.environ.get(MOVED) else ""
    remedy = f"Set {MOVED}{now} to a folder with that encoder, or start again with another --encoder."
    try:
        files = read_encoder(place, [wanted.weights] if wanted.weights in _WEIGHTS else _WEIGHTS)
    except SettingsError as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(f"This was made with the encoder {wanted}. {cause}\n{remedy}") from error
    check_same(wanted, files.identity, remedy)
    return files._replace(identity=wanted)


def check_same(wanted: Identity, found: Identity, remedy: str) -> None:
    if found.checksum != wanted.checksum:
        raise ModelError(f"This was made with the encoder {wanted}, and {found} is a different one. {remedy}")


def _read(folder: Path, name: str, revision: str | None, weights: Sequence[str]) -> Files:
    present = _present(folder, weights)
    chosen = _choose_weights(name, present, weights)
    content, digest = {}, hashlib.sha256()
    for file in (chosen, *(each for each in (TOKENIZER, POOLING, PROMPTS) if each in present)):
        try:
            content[file] = (folder / file).read_bytes()
        except OSError as error:
            raise SettingsError(f"{folder / file} cannot be read: {error.strerror}.") from error
        digest.update(hashlib.sha256(content[file]).digest())
    return Files(Identity(name, revision, chosen, digest.hexdigest()), content)


def _present(folder: Path, weights: Sequence[str]) -> list[str]:
    return [file for file in (*weights, TOKENIZER, POOLING, PROMPTS) if (folder / file).is_file()]


def _choose_weights(name: str, files: Collection[str], weights: Sequence[str]) -> str:
    chosen = next((file for file in weights if file in files), None)
    if chosen is None or TOKENIZER not in files:
        raise SettingsError(
            f"{name} is not an encoder that homonym can use: it has no {TOKENIZER if chosen else weights[-1]}.\n"
            f"Give a sentence encoder in the ONNX format, {_EXAMPLE}."
        )
    return chosen


def _cached(name: str, revision: str | None, weights: Sequence[str]) -> Path | None:
    found = import_extra("huggingface_hub", EXTRA).try_to_load_from_cache(name, TOKENIZER, revision=revision)
    return (
        Path(found).parent if isinstance(found, str) and {*weights} & {*_present(Path(found).parent, weights)} else None
    )


def _download(name: str, revision: str | None, weights: Sequence[str]) -> Path:
    hub, asked = import_extra("huggingface_hub", EXTRA), f"{name}@{revision}" if revision else name
    try:
        files = [each.rfilename for each in hub.model_info(name, revision=revision).siblings]
        # The tokenizer comes last, since it is the sign of a whole download.
        for file in (_choose_weights(name, files, weights), POOLING, PROMPTS, TOKENIZER):
            if file in files:
                path = hub.hf_hub_download(name, file, revision=revision)
    except SettingsError:
        raise
    except Exception as error:  # the hub's client passes on those of whichever HTTP library it has
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            raise SettingsError(
                f"{asked} is not a folder, and the Hugging Face hub has no such model that is open to you.\n"
                "Check the name, or set HF_TOKEN for a private one."
            ) from error
        raise SettingsError(
            f"{asked} is not a folder, and downloading it failed ({' '.join(str(error).split()) or repr(error)}).\n"
            "Connect to the network once, or copy its files into a folder and give that."
        ) from error
    return Path(path).parent
