"""A model's `options`, as people write them."""

import re
from typing import Any


def tidy_options(options: dict[str, Any]) -> dict[str, Any]:
    """Ollama ignores a name in other letter case, and refuses a quoted number or a lone stop word."""
    tidy = {re.sub(r"[ -]", "_", name.lower()): value for name, value in options.items() if value not in (None, "")}
    for name, value in tidy.items():
        if name == "stop":
            tidy[name] = [str(word) for word in (value if isinstance(value, list) else [value])]
        elif isinstance(value, str) and re.fullmatch(r"[+-]?\d{0,20}[.,]?\d{1,20}(e-?\d\d?)?", value := value.strip()):
            if re.fullmatch(r"[+-]?\d+", value):
                tidy[name] = int(value)
            elif not re.fullmatch(r"[1-9]\d*,\d{3}", value):  # That comma may mark thousands.
                tidy[name] = float(value.replace(",", "."))
    return tidy
