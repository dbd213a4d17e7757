"""A query or a passage, written the way its embedder reads best."""

import re
import unicodedata

_RETRIEVE = "Represent this sentence for searching relevant passages: "
_PREFIXES = {
    "nomic-embed-text": ("search_query: ", "search_document: "),
    "embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    "mxbai-embed": (_RETRIEVE, ""),
    "arctic-embed2": ("query: ", ""),
    "arctic-embed": (_RETRIEVE, ""),
    "e5-": ("query: ", "passage: "),
}
"""What each family was trained to see before a query and before a document."""

_ENGLISH_BERT = re.compile(r"nomic-embed-text(?!-v2)|all-minilm|mxbai-embed|arctic-embed(?!2)")
_TYPEWRITER = str.maketrans(
    dict.fromkeys("“”„«»", '"') | dict.fromkeys("‘’‚", "'") | dict.fromkeys("–‐‑", "-") | {"—": " - ", "…": "..."}
)


def for_query(model: str, text: str) -> str:
    return _prefixes(model)[0] + _spelled_for(model, text)


def for_passage(model: str, text: str) -> str:
    return _prefixes(model)[1] + _spelled_for(model, text)


def _prefixes(model: str) -> tuple[str, str]:
    return next((prefixes for family, prefixes in _PREFIXES.items() if family in model.lower()), ("", ""))


def _spelled_for(model: str, text: str) -> str:
    """Ollama's WordPiece loses a word that has an accent or touches a curly quote, a dash or a symbol such as `=`."""
    if not _ENGLISH_BERT.search(model.lower()):
        return text
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.translate(_TYPEWRITER)))
    return " ".join(re.sub(r"[$+<=>^`|~£€°]", r" \g<0> ", unicodedata.normalize("NFC", text)).split())
