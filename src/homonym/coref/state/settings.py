"""The settings of a clustering: those that the user gave, checked against those that its state was made with."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import msgspec

from homonym.coref.scoring.factors import Weights, default_weights, encoder_weights, weights_from_json
from homonym.coref.search.poster import STAGES
from homonym.errors import HomonymWarning, SettingsError
from homonym.formats.options import check_choice
from homonym.infer.rounds import Plan
from homonym.infer.schedule import Schedule, Stopping
from homonym.meaning.encoder import Encoder, open_encoder, recorded_encoder
from homonym.meaning.files import Identity, check_same
from homonym.storage.files import PathLike
from homonym.storage.store import damaged

METHODS = ("full", *STAGES)


@dataclass(frozen=True)
class Choices:
    """What decides the clusters. None stands for the state's value, or else the default."""

    method: str | None = None
    bias: float | None = None
    tasks: int | None = None
    seed: int = 0
    proposals: int | None = None
    time: float | None = None

    def __post_init__(self) -> None:
        if self.method is not None:
            check_choice("--method", self.method, METHODS)
        if self.bias is not None and not 0 < self.bias < 1:
            raise SettingsError(
                f"--bias must lie between 0 and 1; found {self.bias}. A higher one gives more clusters."
            )
        stopping = Stopping(proposals=self.proposals, seconds=self.time)
        Plan(Schedule(0, 0, 1), stopping, 1 if self.tasks is None else self.tasks, self.seed)  # these check themselves


def settle(choices: Choices, stored: dict[str, Any] | None, folder: PathLike | None, weighted: bool) -> dict[str, Any]:
    """The settings to run with and to store, but for the weights."""
    given = {"method": choices.method, "bias": choices.bias}
    if stored is None:
        settings = given | {"method": choices.method or "full"}
    else:
        settings, bias = stored, stored.get("bias", "")
        if stored.get("method") not in METHODS or not (bias is None or (isinstance(bias, float) and 0 < bias < 1)):
            raise damaged(folder or "", "its settings make no sense")
        if stored["method"] == "full" and "weights" not in stored:
            raise damaged(folder or "", "its weights are missing")
        for name, value in given.items():
            if value is not None and value != stored[name]:
                was = f"the default --{name}" if stored[name] is None else f"--{name} {stored[name]}"
                raise SettingsError(
                    f"{folder} was made with other settings: {was}, not --{name} {value}.\n"
                    f"Leave --{name} out to go on with the state's, or give --state a new folder."
                )
    if settings["method"] != "full" and weighted:
        raise SettingsError(f"--method {settings['method']} has no weights to learn, load or save. Use --method full.")
    if settings["method"] == "full" and (choices.proposals or choices.time):
        raise SettingsError(
            "--proposals and --time limit the poster's methods. The full method anneals briefly at each level, "
            "and ends by itself. Leave them out, or choose a --method such as pairwise."
        )
    return settings


def settle_encoder(
    settings: dict[str, Any], given: PathLike | Identity | None, grown: PathLike | None
) -> tuple[dict[str, Any], Encoder | None]:
    """`grown` is the folder of a state that exists. An Identity is a model's, which a state need not have."""
    if given is None and "encoder" not in settings:
        return settings, None
    if grown is not None and "encoder" not in settings:
        news = f"{grown} was made without an encoder, and keeps no text to encode."
        if not isinstance(given, Identity):
            raise SettingsError(f"{news}\nLeave --encoder out to go on without one, or give --state a new folder.")
        warnings.warn(f"{news} So clustering does not use the model's.", HomonymWarning, stacklevel=3)
        return settings, None
    if settings["method"] != "full":
        raise SettingsError(
            f"--method {settings['method']} uses no encoder. Use --method full, or leave --encoder out."
        )
    try:
        kept = None if grown is None else Identity(**settings["encoder"])
        kept = msgspec.convert(kept, Identity | None)
    except (TypeError, msgspec.ValidationError) as error:
        raise damaged(grown or "", "its encoder makes no sense") from error
    chosen = kept if given is None else given
    encoder = recorded_encoder(chosen) if isinstance(chosen, Identity) else open_encoder(chosen or "")
    if kept is not None:
        remedy = (
            "Use a model with the state's" if isinstance(given, Identity) else "Leave --encoder out to go on with that"
        )
        check_same(kept, encoder.identity, f"{remedy}, or give --state a new folder in place of {grown}.")
    return settings | {"encoder": encoder.identity._asdict()}, encoder


def starting_weights(settings: dict[str, Any], given: Weights | None, source: PathLike | None) -> Weights:
    """Those of the file `source`, or else the default ones."""
    if given is None:
        return encoder_weights() if "encoder" in settings else default_weights()
    if given.need_encoder and "encoder" not in settings:
        raise SettingsError(f"{source} has weights that were learned with an encoder. Give that one with --encoder.")
    if "encoder" in settings and not given.need_encoder:
        raise SettingsError(
            f"{source} has weights that were learned without an encoder, and this run has one. "
            "Leave --encoder out, or learn them again with it."
        )
    return given


def settle_weights(
    settings: dict[str, Any], given: Weights | None, folder: PathLike | None, learned: bool
) -> dict[str, Any]:
    """A state keeps its weights, so that a later release's defaults do not change what its clusters mean."""
    if settings["method"] != "full":
        return settings
    if "weights" not in settings:
        return settings | {"weights": (given or starting_weights(settings, None, None)).to_json()}
    kept = weights_from_json(settings["weights"], folder or "The state")
    if kept.need_encoder != ("encoder" in settings):
        raise damaged(folder or "", "its weights do not fit its encoder")
    migrated = settings["weights"].get("migrated", False)
    if learned and migrated:  # the same labels no longer give the very same weights
        message = f"{folder} keeps the weights that an earlier release gave it, so --learn-from has no effect."
        warnings.warn(message, HomonymWarning, stacklevel=2)
    elif given is not None and given.to_json() != kept.to_json():
        raise SettingsError(
            f"{folder} was made with other settings: its factor weights are not these.\n"
            "Leave --weights and --learn-from out to go on with the state's, or give --state a new folder."
        )
    return settings | {"weights": kept.to_json() | {"migrated": True}} if migrated else settings


def weights_of(settings: dict[str, Any], folder: PathLike | None) -> Weights | None:
    """In the full method, the bias is the chance of being one entity above which two units attract."""
    if settings["method"] != "full":
        return None
    weights, bias = weights_from_json(settings["weights"], folder or "The state"), settings["bias"]
    return weights if bias is None else weights._replace(threshold=math.log(bias / (1 - bias)))
