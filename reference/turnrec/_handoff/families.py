"""The tokens that each family of models adds to a request's text. See spec/manual/counting.md."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from turnrec._core.types import Recipient
from turnrec._traits.makers import provider_of


@dataclass(frozen=True)
class Images:
    """An image costs `rate` tokens per square of `side` pixels, from `least` to `most` in all."""

    most: int
    least: int = 0
    side: int = 28
    rate: float = 1

    def tokens(self, width: int, height: int) -> int:
        patches = math.ceil(width / self.side) * math.ceil(height / self.side)
        return min(max(math.ceil(patches * self.rate), self.least), self.most)


@dataclass(frozen=True)
class Family:
    """A family's costs in tokens. The defaults are for an unknown model."""

    # Its column in the estimate's data.
    tokenizer: str = "other"
    # The tokens of markup around each of these.
    request: int = 32
    message: int = 4
    call: int = 18
    result: int = 12
    tool: int = 16
    # If the arguments are shown one by one and not as JSON, the markup around each.
    argument: int | None = None
    # The instructions that are added to a request that declares tools.
    tool_prompt: int = 350
    # The hidden definition of a tool that the provider defines, by the start of its type.
    own_tools: Mapping[str, int] = field(default_factory=lambda: {"": 1200})
    images: Images = Images(least=1500, most=16_384)
    page: int = 3000  # Of a PDF.
    document: int = 45  # The markup around an attached text.
    citation_prompt: int = 600  # The instructions that are added if a document may be cited.


_CLAUDE_3 = Family(
    "claude-3",
    request=8,
    message=3,
    call=24,
    result=22,
    argument=14,
    tool=28,
    tool_prompt=590,
    own_tools={
        "bash": 250,
        "text_editor": 750,
        "computer_2": 1250,
        "computer_toolset": 4600,
        "browser_toolset": 7600,
        "web_search_2025": 1600,
        "": 3000,
    },
    images=Images(most=1568),
)
_CLAUDE_4_7 = replace(
    _CLAUDE_3,
    tokenizer="claude-4.7",
    call=30,
    result=28,
    argument=20,
    tool=36,
    tool_prompt=810,
    own_tools={
        **_CLAUDE_3.own_tools,
        "bash": 330,
        "text_editor": 980,
        "computer_2": 1700,
        "web_search_2025": 2200,
        "": 4000,
    },
    images=Images(most=4784),
    page=4000,
    document=60,
    citation_prompt=800,
)
_GPT = Family(
    "openai",
    request=8,
    call=12,
    tool_prompt=120,
    own_tools={"web_search": 4500, "custom": 0, "namespace": 0, "": 1200},
    images=Images(side=32, rate=1.2, most=36_000),
)
_TILES = Images(least=1445, most=1445)
_GEMINI = Family(
    "gemini", request=8, call=12, tool_prompt=30, images=Images(least=1120, most=1120), page=1500
)

DEAREST_MAKER = "anthropic"  # The maker whose models count the most tokens for a text.

# The first pattern that is found in the name counts. A host may put anything around the name.
_CLAUDE = r"\b(claude|opus|sonnet|haiku|fable|mythos)"
_BY_NAME = (
    (rf"{_CLAUDE}-(3|4[-.][0-6]|4(?![-.]\d\d?\b))\b", _CLAUDE_3),
    (rf"{_CLAUDE}-(4[-.]8|5)\b", replace(_CLAUDE_4_7, tool_prompt=480)),
    (rf"{_CLAUDE}\b", _CLAUDE_4_7),
    (r"\bgpt-(3|4(?![o.]))", replace(_GPT, tokenizer="other", images=_TILES)),
    (r"\bgpt-oss", Family("openai", request=80)),
    (
        r"\b(gpt-(4\.1|5)|o4)-(mini|nano)",
        replace(_GPT, images=Images(side=32, rate=2.46, most=10_000)),
    ),
    (r"\b(chat)?gpt-(4|5(?!\.)|5\.1\b)|(^|[/:])o[13]\b", replace(_GPT, images=_TILES)),
    (r"\bgpt-5\.[2-5]\b", replace(_GPT, images=replace(_GPT.images, most=12_000))),
    (r"\b(chat)?gpt-[5-9]|\bcodex-", _GPT),
    (r"\bgemini-[12]\b", replace(_GEMINI, images=Images(least=2400, most=2400))),
    (r"\bgemini-", _GEMINI),
    (r"\bgemma-?[34]", Family("gemini")),
)


def family_of(recipient: Recipient) -> Family:
    model = recipient.get("model", "").lower()
    for pattern, family in _BY_NAME:
        if re.search(pattern, model):
            return family
    # Any server may be called `openai`, and the default covers OpenAI's and Google's tokenizers.
    return _CLAUDE_4_7 if provider_of(recipient) == "anthropic" else Family()
