"""The decisions that creating, merging, splitting and renaming come to. The clusterer's ids do not last, so a decision
ties such an id to mentions."""

import secrets
from collections.abc import Sequence

import numpy as np

from homonym.errors import InputError
from homonym.kb.shards import NIL
from homonym.reviewing.decisions import Decision
from homonym.reviewing.identities import FOREIGN, cluster_id
from homonym.reviewing.picture import Picture
from homonym.reviewing.showing import Json, place_of


def creation(subject: Json, label: str, type: str | None, description: str | None) -> Json:
    if not label.strip():
        raise InputError("Give the new entity a name.")
    said = _filled({"cluster": _new_id(), "label": label, "type": type, "description": description})
    return {key: value for key, value in subject.items() if key != "entity"} | said


def merger(picture: Picture, ids: Sequence[str], into: str) -> Json:
    if not (ids := [id_ for id_ in dict.fromkeys(ids) if id_ != into]):
        raise InputError("Choose two different entities to merge.")
    mentions = [place for id_ in [*ids, into] for place in _untied(picture, id_)]
    return _filled({"entity": into, "merges": ids, "mentions": mentions})


def split(picture: Picture, places: Sequence[Json], rows: set[int | None], label: str | None, into: str | None) -> Json:
    homes = sorted({int(picture.identity[row]) for row in rows if row is not None} - {NIL})
    rest = [
        place_of(picture, row)
        for each in homes
        if not picture.has_model or picture.identities.is_cluster(each, picture.amended.rules)
        for row in picture.members[each].tolist()
        if row not in rows
    ]
    target = {"entity": into} if into else {"cluster": _new_id()}
    return _filled({"mentions": list(places), **target, "apart_from": rest, "label": label})


def renaming(picture: Picture, id_: str, label: str | None, type: str | None) -> Json:
    if not label and not type:
        raise InputError("Give a name or a type.")
    return _filled({"entity": id_, "label": label, "type": type, "mentions": _untied(picture, id_)})


def tied(picture: Picture, decision: Json, standing: Sequence[Decision]) -> Json:
    """A cluster's id goes under `cluster`, and one that no decision has used gets a mention that it is `like`."""
    target = isinstance(decision, dict) and (decision.get("entity") or decision.get("cluster"))
    if not isinstance(target, str):
        return decision
    number = picture.identities.number(target)
    is_tied = any(each.cluster == each.target == target for each in standing)
    if number < FOREIGN or not (is_tied or target.startswith("new:") or not decision.get("entity")):
        if picture.has_model and number >= FOREIGN and number not in picture.members:
            raise InputError(f"There is no entity {target!r} in the model.")
        return decision
    decision = {key: value for key, value in decision.items() if key != "entity"} | {"cluster": target}
    if not is_tied and number in picture.members:
        like = place_of(picture, picture.exemplar(number))
        is_listed = like.items() <= decision.items() or like in (decision.get("mentions") or ())
        decision |= {} if is_listed else {"like": like}
    return decision


def _untied(picture: Picture, id_: str) -> list[Json]:
    """The mentions that only the clusterer has put into a cluster."""
    rows = picture.members.get(picture.number_of(id_), np.zeros(0, np.int64))
    return [place_of(picture, row) for row in rows[picture.verdicts.identity[rows] == NIL].tolist()]


def _new_id() -> str:
    return cluster_id(secrets.token_hex())


def _filled(said: Json) -> Json:
    return {key: value for key, value in said.items() if value}
