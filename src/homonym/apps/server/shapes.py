"""The requests and replies of homonym's own API. Keys that are not named here pass through."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from homonym.apps.server.limits import TOP

Start = Annotated[int, Meta(ge=0, description="In code points from the start of the text.")]
End = Annotated[int, Meta(ge=1, description="Exclusive.")]
Id = Annotated[Any, Meta(description="Returned as it is.")]
Top = Annotated[int, Meta(ge=0, le=TOP, description="List this many of each mention's candidates.")]
Explain = Annotated[bool, Meta(description="Say what decided each link.")]
Threshold = Annotated[
    Annotated[float, Meta(ge=0, le=1)] | None,
    Meta(description="Link only with at least this score. Default: unless NIL is clearly likelier."),
]


class Span(Struct):
    """A span to answer for."""

    start: Start
    end: End
    candidates: Annotated[list[str] | None, Meta(description="The ids to choose from, best first.")] = None


class Document(Struct):
    text: str
    id: Id = UNSET
    mentions: Annotated[list[Span] | None, Meta(description="Without them, homonym finds the mentions.")] = None
    fields: Annotated[
        dict[str, Any] | None, Meta(description="Context for every mention: names with a string or a list of strings.")
    ] = None


class LinkRequest(Document):
    """A document, and what to say about its mentions."""

    top: Top = 0
    explain: Explain = False
    threshold: Threshold = None


class BatchRequest(Struct, forbid_unknown_fields=True):
    documents: Annotated[list[Document | str], Meta(description="Documents, or bare texts.")]
    top: Top = 0
    explain: Explain = False
    threshold: Threshold = None


class EntityQuery(Struct):
    id: Annotated[str, Meta(description="An entity's id, a title that redirects, or an id that was merged away.")]


class Candidate(Struct):
    entity: str
    score: float


class Word(Struct):
    word: str
    weight: float


class Reason(Struct):
    signal: str
    weight: Annotated[float, Meta(description="What it adds to the log odds of the answer against its best rival.")]
    detail: Annotated[str | UnsetType, Meta(description="The reason in words.")] = UNSET
    words: list[Word] | UnsetType = UNSET


class Mention(Struct):
    start: Start
    end: End
    text: str
    entity: Annotated[str | None, Meta(description="An id, or null for NIL: not in the knowledge base.")]
    score: Annotated[float, Meta(description="The probability that `entity` is right, null included.")]
    entity_name: Annotated[str | UnsetType, Meta(description="The name of the linked entity.")] = UNSET
    type: Annotated[Any, Meta(description="The span's own type, or else its entity's or its cluster's.")] = UNSET
    entity_type: Annotated[str | UnsetType, Meta(description="The entity's, unless the span gave the same.")] = UNSET
    entity_fields: Annotated[dict[str, Any] | UnsetType, Meta(description="The entity's further columns.")] = UNSET
    ranking: Annotated[list[Candidate] | UnsetType, Meta(description="With `top`.")] = UNSET
    ranking_names: Annotated[list[str] | UnsetType, Meta(description="The names of those candidates.")] = UNSET
    nil_score: Annotated[float | UnsetType, Meta(description="With `top`: the probability of NIL.")] = UNSET
    explanation: Annotated[list[Reason] | UnsetType, Meta(description="With `explain`.")] = UNSET
    cluster: Annotated[str | UnsetType, Meta(description="From /resolve: the new entity of a NIL mention.")] = UNSET
    cluster_score: float | UnsetType = UNSET


class LinkedDocument(Struct):
    text: str
    mentions: list[Mention]
    id: Id = UNSET


class LinkedBatch(Struct):
    documents: list[LinkedDocument]


class Entity(Struct):
    id: str
    name: str
    mentions: Annotated[int, Meta(description="How often it is mentioned in the training data.")]
    aliases: list[str] | UnsetType = UNSET
    description: str | UnsetType = UNSET
    type: str | list[str] | UnsetType = UNSET
    url: str | UnsetType = UNSET
    fields: Annotated[dict[str, Any] | UnsetType, Meta(description="The further columns of its list.")] = UNSET


class Health(Struct):
    status: Literal["ok"]
    stale: Annotated[bool, Meta(description="The model's folder has changed, and cannot be opened.")]
