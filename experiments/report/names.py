"""Users' long names, made short enough for a picture and still told apart."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

# A capital begins a word, as in the name of a class.
_WORD = re.compile(r"[\W_]{0,4}(?=[^\W_])[A-Z]{0,8}[^\W_A-Z]{0,15}[\W_]{0,4}|[\W_]{1,16}")


def abbreviate(labels: Sequence[str], longest: int = 24) -> list[str]:
    """A long label keeps its rarest words. It stays longer where that is needed to tell it from another."""
    short = [" ".join(label.split()) for label in labels]
    words = {index: _WORD.findall(label) for index, label in enumerate(short) if len(label) > longest}
    uses = Counter(word for each in words.values() for word in set(each))
    while words:
        for index, each in words.items():
            short[index] = _rarest_words(each, uses, longest)
        count = Counter(dict(zip(labels, short, strict=True)).values())
        longest = longest * 3 // 2
        words = {index: each for index, each in words.items() if count[short[index]] > 1}
        words = {index: each for index, each in words.items() if short[index] != "".join(each)}
    return short


def _rarest_words(words: list[str], uses: Counter[str], room: int) -> str:
    """Of words that are as rare, the later ones go first: names tend to end in their particulars."""
    ranked = sorted(range(len(words)), key=lambda at: (uses[words[at]], -at))
    fitting = sum(length < room for length in accumulate(len(words[at]) for at in ranked))
    kept = set(ranked[: max(1, fitting)])
    text = "".join(word if at in kept else "\0" for at, word in enumerate(words))
    return re.sub("[ ,]*\0+", "…", text)
