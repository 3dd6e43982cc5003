"""Names and passages as vectors, by a sentence encoder under ONNX Runtime.

A quantised model's output depends on the rest of its batch. So each text runs alone, unless the caller says that its
list is the same in every run.
"""

import functools
import itertools
import threading
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np

from homonym.errors import SettingsError, import_extra
from homonym.kernels.compiled import Floats
from homonym.meaning.files import EXTRA, POOLING, PROMPTS, TOKENIZER, Files, Identity, read_again, read_encoder
from homonym.storage.files import PathLike

_LONGEST_NAME = 32  # word pieces
_LETTERS_PER_PIECE = 8  # more than any text has on average
_PIECES_IN_A_BATCH = 384
_REMEMBERED_NAMES = 1 << 15

_POOLINGS: dict[str, Callable[[Floats, int], Floats]] = {
    "cls": lambda states, _: states[0],
    "max": lambda states, first: states[first:].max(axis=0),
    "mean": lambda states, first: states[first:].mean(axis=0),
    "lasttoken": lambda states, _: states[-1],
}
# Some encoders give unrelated texts a cosine of 0, and others 0.8. Less the mean of these, all give about 0.
_UNRELATED = """harbour|Orsa Tamm|annual report|a green violin|carbon dioxide|tax law|Port Vellin|football match|ankle
|the second world|wheat and barley|prime number|Kestrel Works|nurse|winter storm|old testament|search engine|opera house
|Ysolde Brack|migrating birds|railway bridge|election|lentil soup|comet|bank loan|short story|infantry|marriage
|Sarn river|Dorn Halvik|granite|university"""


class Passage(NamedTuple):
    before: str
    name: str
    after: str


class _Prompts(msgspec.Struct):
    prompts: dict[str, str | None] = {}
    default_prompt_name: str | None = None


class _Pieces(NamedTuple):
    ids: list[int]
    first: int  # that is pooled
    name: slice


class Encoder:
    """Threads may share one, and another process opens it again. Its vectors have length 1."""

    def __init__(self, files: Files) -> None:
        runtime, tokenizers, _ = (import_extra(each, EXTRA) for each in ("onnxruntime", "tokenizers", "usearch.index"))
        self.identity, content = files
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4  # the workers are the threads
        try:
            self._session = runtime.InferenceSession(content[self.identity.weights], options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self._tokenizer = tokenizers.Tokenizer.from_str(content[TOKENIZER].decode()).compile()
            self._read_settings(content)
            self.width = len(self._name("a"))
        except Exception as error:  # neither library's errors have a class in common
            raise SettingsError(
                f"{self.identity.name} is damaged, or is not a sentence encoder: {str(error).strip()}\n"
                "Fetch it again, or give another --encoder."
            ) from error
        self._name = functools.lru_cache(_REMEMBERED_NAMES)(self._name)  # type: ignore[method-assign]

    def names(self, names: Sequence[str], *, together: bool = False) -> Floats:
        """A row for each. `together` is twice as fast, but a row then depends a little on the other names."""
        if together:
            vectors = self._vectors([self._of_name(name) for name in names], together)[:, 0]
        else:
            vectors = np.array([self._name(name) for name in names], np.float32).reshape(-1, self.width)
        return unit(vectors - self._centres[0])

    def passages(
        self, passages: Sequence[Passage], reach: int, *, described: bool = False, together: bool = False
    ) -> Floats:
        """Two rows for each: of the name with up to `reach` word pieces on either side, and of the name as used there.

        Passages that are `described` get the prefix of documents, where the encoder has one.
        """
        prompt = self._prompts[described]
        return unit(
            self._vectors([self._pieces(each, reach, prompt) for each in passages], together) - self._centres[1:]
        )

    def __reduce__(self) -> tuple[Any, tuple[Identity]]:
        return recorded_encoder, (self.identity,)

    def _read_settings(self, content: dict[str, bytes]) -> None:
        pooling = msgspec.json.decode(content.get(POOLING, b"{}"), type=dict[str, Any])
        modes = [key.split("_")[2] for key, is_on in pooling.items() if key.startswith("pooling_mode_") and is_on]
        mode = pooling.get("pooling_mode") or "+".join(modes) or "mean"
        if mode not in _POOLINGS:
            raise ValueError(f"its pooling is {mode}, and homonym knows {', '.join(_POOLINGS)}.")
        self._pool, self._pools_prompt = _POOLINGS[mode], pooling.get("include_prompt", True)
        said = msgspec.json.decode(content.get(PROMPTS, b"{}"), type=_Prompts)
        self._prompts = [
            self._ids(next(filter(None, map(said.prompts.get, (*names, said.default_prompt_name or ""))), "").strip())
            for names in (["query"], ["document", "passage"])
        ]
        whole, bare = self._tokenizer.encode("a", padding=None, truncation=None).ids, self._ids("a")
        start = whole.index(bare[0])
        self._opening, self._closing = whole[:start], whole[start + len(bare) :]

    @functools.cached_property
    def _centres(self) -> Floats:
        """Of names, of passages, and of names within passages."""
        names = [each.strip() for each in _UNRELATED.split("|")]
        passages = [
            Passage(f"{a} and the", b, f"in {c}.") for a, b, c in zip(names, names[1:], names[2:], strict=False)
        ]
        within = self._vectors([self._pieces(each, _LONGEST_NAME, self._prompts[0]) for each in passages], True)
        return np.vstack([self._vectors(list(map(self._of_name, names)), True)[:, 0].mean(axis=0), within.mean(axis=0)])

    def _name(self, name: str) -> Floats:
        return self._vectors([self._of_name(name)], False)[0, 0].copy()  # type: ignore[no-any-return]

    def _of_name(self, name: str) -> _Pieces:
        return self._pieces(Passage("", name, ""), 0, self._prompts[0])

    def _ids(self, text: str) -> list[int]:
        if not (text := text.strip()):
            return []
        plain = {"add_special_tokens": False, "encode_special_tokens": True, "padding": None, "truncation": None}
        return self._tokenizer.encode(text.encode(errors="replace").decode(), **plain).ids  # type: ignore[no-any-return]

    def _pieces(self, passage: Passage, reach: int, prompt: list[int]) -> _Pieces:
        letters = reach * _LETTERS_PER_PIECE
        before = [*self._opening, *prompt, *self._ids(passage.before[-letters:])[-reach:]]
        name = self._ids(passage.name[: _LONGEST_NAME * _LETTERS_PER_PIECE])[:_LONGEST_NAME]
        ids = [*before, *name, *self._ids(passage.after[:letters])[:reach], *self._closing]
        first = 0 if self._pools_prompt or not prompt else min(len(self._opening) + len(prompt), len(ids) - 1)
        return _Pieces(ids or [0], first, slice(len(before), len(before) + len(name)) if name else slice(None))

    def _vectors(self, texts: Sequence[_Pieces], together: bool) -> Floats:
        """For each, its pooled vector and that of its name. Texts of one length need no padding."""
        found: list[Any] = [None] * len(texts)
        order = sorted(range(len(texts)), key=lambda number: len(texts[number].ids))
        for length, group in itertools.groupby(order, lambda number: len(texts[number].ids)):
            numbers, size = list(group), max(_PIECES_IN_A_BATCH // length * together, 1)
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                for number, states in zip(batch, self._run([texts[each].ids for each in batch]), strict=True):
                    found[number] = self._pool(states, texts[number].first), states[texts[number].name].mean(axis=0)
        return unit(np.array(found, np.float32)) if found else np.zeros((0, 2, self.width), np.float32)

    def _run(self, pieces: list[list[int]]) -> Floats:
        ids = np.array(pieces, np.int64)
        offered = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: offered[name] for name in self._inputs if name in offered})[0]
        if states.ndim != 3:
            raise ValueError("it gives no vector for each word piece.")
        return states  # type: ignore[no-any-return]


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)  # type: ignore[no-any-return]


_opened: dict[Identity, Encoder] = {}
_opening = threading.Lock()


def open_encoder(given: PathLike | Encoder) -> Encoder:
    """The one that a user names."""
    if isinstance(given, Encoder):
        return given
    files = read_encoder(given)
    return _once(files.identity, lambda: files)


def recorded_encoder(identity: Identity) -> Encoder:
    """The one that a model or a state was made with, and no other."""
    return _once(identity, lambda: read_again(identity))


def _once(identity: Identity, read: Callable[[], Files]) -> Encoder:
    with _opening:
        if identity not in _opened:
            _opened[identity] = Encoder(read())
        return _opened[identity]
