"""A file's bytes, and the text in them."""

import math
from pathlib import Path

from rparity.errors import DataError, InputError

_USUAL = ["utf_8", "utf_16", "cp1251", "cp1252"]


def read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise DataError(f"It cannot be read: {error.strerror}.") from None
    if not content:
        raise DataError("It is empty.")
    return content


def decode(content: bytes, encoding: str | None = None) -> str | None:
    """The text, or None if no `encoding` is given and none of the usual ones fits."""
    if encoding is None:
        import charset_normalizer

        # To the library a table is messy text: under any limit it drops valid UTF-8 now and then,
        # and its best() prefers cp1251 for short labels. Valid multi-byte text is no accident.
        fitting = charset_normalizer.from_bytes(content, cp_isolation=_USUAL, threshold=math.inf)
        best = max(fitting, key=lambda match: match.multi_byte_usage, default=None)
        return None if best is None else str(best)
    try:
        return content.decode(encoding)
    except LookupError:
        raise InputError(f"`encoding` is {encoding!r}, not a name such as 'cp1250'.") from None
    except UnicodeError as error:
        raise DataError(f"It is not in the encoding {encoding!r}: {error}.") from None
