"""Fit the name finder's weights. It needs the dependency group `tables`, and downloads multilingual BERT.

    python -m tools.finder DATA [--without LANGUAGE...] [--output FILE]

Only the vocabulary and the input vectors of that model are used (Google; Apache 2.0).
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open

from homonym.names.finding import pieces
from homonym.names.finding.documents import allowed_tags
from homonym.names.finding.finder import read
from homonym.names.finding.network import DILATIONS, OUTPUTS, WEIGHTS, WIDTH, Network
from homonym.names.finding.tags import ANY_TAG, OUTSIDE, TAGS
from homonym.storage.tables import owners
from homonym.text.tokens import pack, tokenize
from tools.finder.sources import Source, sources
from tools.finder.views import VIEWS

BERT = "google-bert/bert-base-multilingual-cased"
DIMENSIONS, STEPS, RATE = 24, 10_000, 5e-3
DROPOUT, NOISE = 0.15, 0.1
WINDOWS, LENGTH = 48, 40  # of a step, and its tokens


class Stream(NamedTuple):
    """All views of all sources, token by token."""

    form: np.ndarray
    text: np.ndarray
    allowed: np.ndarray
    of_token: np.ndarray
    chance: np.ndarray  # that a window starts here
    pieces: np.ndarray
    of_form: np.ndarray


def read_bert() -> tuple[np.ndarray, torch.Tensor]:
    """The pieces' sorted keys, and their vectors after one of zeros."""
    rows: dict[int, int] = {}
    for row, piece in enumerate(Path(hf_hub_download(BERT, "vocab.txt")).read_text("utf-8").split("\n")[:-1]):
        letters = piece.removeprefix("##") or piece
        if letters != piece:
            writing = pieces.INNER if letters == letters.lower() else None
        elif letters.isupper() and len(letters) > 1:
            writing = pieces.IN_CAPITALS
        else:
            writing = pieces.PLAIN if letters == letters.lower() else pieces.WITH_CAPITAL
        if writing is not None and not (piece.startswith("[") and len(piece) > 1):
            rows.setdefault(pieces.piece_key(letters, writing), row)
    with safe_open(hf_hub_download(BERT, "model.safetensors"), "pt") as stored:
        vectors = stored.get_tensor("bert.embeddings.word_embeddings.weight")[[rows[key] for key in sorted(rows)]]
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    return np.array(sorted(rows), np.uint32), torch.cat([torch.zeros_like(vectors[:1]), vectors])


def stream_of(found: list[Source], vocabulary: pieces.Vocabulary) -> Stream:
    parts, forms, texts_so_far = [], 0, 0
    for source in found:
        for batches, rewrite, share in VIEWS:
            view = []
            for batch in batches(source.documents):
                written = [(d["text"], rewrite(d)) for d in batch]
                texts = pack([new if len(new) == len(old) else old for old, new in written])
                reading = read(texts, tokens := tokenize(texts), network=Network(vocabulary, *[None] * 5))
                words, allowed = reading.words, np.full(len(tokens.start), 1 << OUTSIDE, np.uint32)
                if not source.complete:
                    original = pack([old for old, _ in written]).characters[tokens.start]
                    allowed[np.strings.isupper(original.view("U1"))] = ANY_TAG
                allowed = allowed_tags(
                    reading, batch, np.array([m["kind"] for d in batch for m in d["mentions"]]), allowed
                )
                text, chance = owners(tokens.bounds) + texts_so_far, np.ones(len(allowed))
                view.append(Stream(words.form + forms, text, allowed, words.of_token, chance, *words[2:4]))
                forms, texts_so_far = forms + len(words.pieces), texts_so_far + len(batch)
            tokens_in_all = sum(len(part.form) for part in view)
            parts += [part._replace(chance=part.chance * source.weight * share / tokens_in_all) for part in view]
    return Stream(*map(np.concatenate, zip(*parts, strict=True)))


class Finder(torch.nn.Module):
    """The twin of `score_tags`, with the projection of the pieces' vectors before it."""

    def __init__(self, vectors: torch.Tensor, stream: Stream) -> None:
        super().__init__()
        self.vectors, linear = vectors, torch.nn.Linear
        self.projection = linear(vectors.shape[1], DIMENSIONS, bias=False)
        torch.nn.init.normal_(self.projection.weight, std=0.1)
        self.word = linear(pieces.SLOTS * DIMENSIONS + stream.of_form.shape[1], WIDTH)
        self.token = linear(WIDTH + stream.of_token.shape[1], WIDTH)
        self.convolutions = torch.nn.ModuleList(linear(3 * WIDTH, WIDTH) for _ in DILATIONS)
        self.output = linear(WIDTH, OUTPUTS)

    def forward(self, stream: Stream, places: np.ndarray) -> torch.Tensor:
        def dropped(values: torch.Tensor, shape: tuple[int, ...], share: float) -> torch.Tensor:
            return values * (torch.rand(shape) > share) / (1 - share)

        forms, form = np.unique(stream.form[places], return_inverse=True)
        distinct, piece = np.unique(stream.pieces[forms], return_inverse=True)
        vectors = self.projection(dropped(self.vectors[distinct], (1, self.vectors.shape[1]), 0.2))
        vectors = (vectors + NOISE * torch.randn_like(vectors))[piece.reshape(len(forms), -1)]
        # Without its pieces, a word is like one of a language that the vocabulary lacks.
        vectors = (vectors * (torch.rand(len(forms), 1, 1) > 0.1)).flatten(1)
        of_form = torch.from_numpy(stream.of_form[forms])
        words = self.word(torch.cat([vectors, dropped(of_form, of_form.shape, 0.1)], 1)).relu()
        words = words[form.reshape(places.shape)]
        hidden = self.token(torch.cat([words, torch.from_numpy(stream.of_token[places])], 2)).relu()
        text = torch.from_numpy(stream.text[places])[..., None]
        for layer, dilation in zip(self.convolutions, DILATIONS, strict=True):
            seen = dropped(hidden, (len(hidden), 1, WIDTH), DROPOUT)
            sides = [seen.roll(shift, 1) * (text.roll(shift, 1) == text) for shift in (dilation, 0, -dilation)]
            hidden = hidden + layer(torch.cat(sides, 2)).relu()
        return self.output(dropped(hidden, (len(hidden), 1, WIDTH), DROPOUT))[..., :TAGS].log_softmax(2)


def fit(stream: Stream, vectors: torch.Tensor) -> Finder:
    torch.manual_seed(0)
    finder, random, reach = Finder(vectors, stream), np.random.default_rng(0), sum(DILATIONS)
    optimiser = torch.optim.AdamW(finder.parameters(), RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, STEPS, pct_start=0.05, anneal_strategy="linear")
    # Windows are drawn near names more often than elsewhere.
    near = np.convolve((stream.allowed != 1 << OUTSIDE) & (stream.allowed != ANY_TAG), np.ones(LENGTH // 2), "same") > 0
    cumulative = np.cumsum(stream.chance * (1 + near))
    for _ in range(STEPS):
        middles = np.searchsorted(cumulative, random.random(WINDOWS) * cumulative[-1])
        places = (middles[:, None] + np.arange(LENGTH) - LENGTH // 2) % len(cumulative)
        allowed = torch.from_numpy(stream.allowed[places, None] >> np.arange(TAGS) & 1 != 0)
        loss = -finder(stream, places).masked_fill(~allowed, -1e4).logsumexp(2)[:, reach:-reach].mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return finder


@torch.no_grad()
def save(finder: Finder, keys: np.ndarray, path: Path) -> None:
    def rows(layer: torch.nn.Linear) -> np.ndarray:
        return torch.cat([layer.weight.T, layer.bias[None]]).numpy().astype(np.float16)

    vectors = finder.projection(finder.vectors).numpy()
    scale = vectors.std(axis=0) / 6
    np.savez_compressed(
        path,
        keys=keys,
        vectors=np.round(vectors / scale).clip(-127, 127).astype(np.int8),
        scale=scale,
        word=rows(finder.word),
        token=rows(finder.token),
        convolutions=np.stack(list(map(rows, finder.convolutions))),
        output=rows(finder.output),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--without", nargs="*", default=[], help="languages, such as de, or sources to leave out")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    given = parser.parse_args()
    torch.set_num_threads(1)  # sums then have one order
    keys, vectors = read_bert()
    kept = [source for source in sources(given.data) if not {source.name, source.language} & set(given.without)]
    save(fit(stream_of(kept, pieces.vocabulary_of(keys)), vectors), keys, given.output)


if __name__ == "__main__":
    main()
