"""The text in a file's bytes."""

import re
import unicodedata

import chardet

from rparity.errors import InputError

_UNICODE, _LEGACY = ("ascii", "utf-8", "utf-8-sig", "utf-16"), ("cp1251", "cp1252")
# Only these tell encodings apart. The rest misleads chardet, which takes `BMI,` for a bitmap.
_TELLING = re.compile(rb"[a-zA-Z]?[\x80-\xff][a-zA-Z\x80-\xff]*")
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")


def decode(content: bytes, stated: str | None, notes: list[str]) -> str:
    encoding = stated
    if encoding is None:
        sample = b"".join(word + b"   " for word in _TELLING.findall(content))
        encoding = str(chardet.detect(sample, include_encodings=_UNICODE + _LEGACY)["encoding"])
    try:
        # Unlike a replacement character, an escape keeps different cells apart.
        text = content.decode(encoding, "backslashreplace")
    except (LookupError, UnicodeError):
        raise InputError(f"`encoding` is {stated!r}. State one such as 'cp1250'.") from None
    if "\\x" in text and (word := re.search(r"\w{0,20}\\x[89a-f][0-9a-f]\w{0,20}", text)):
        notes.append(f"Bytes that are not {encoding} were kept, as in {word[0]}. Check `encoding`.")
    is_guess = stated is None and encoding.lower() not in _UNICODE
    if is_guess and (word := re.search(r"[a-zA-Z]{0,20}[^\0-\x7f]\w{0,20}", text)):
        notes.append(
            f"It was read as {encoding}, a guess, with {word[0]!r} among its words. Check that "
            "word, and state `encoding`."
        )
    return text


def as_seen(text: str) -> str:
    """With one form for characters that look alike: accents, spaces and line ends."""
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\xa0", " ")
    return text.replace("\r\n", "\n").replace("\r", "\n")
