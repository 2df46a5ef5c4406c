"""Whether a request, or a file that it reads, has been edited since it was recorded."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from yaml import MappingNode, Node, SequenceNode

from rparity.base.paths import user_path
from rparity.parity.reference.contents import Reference

ENDINGS = (".yaml", ".yml")


def request_beside(reference: Path) -> Path | None:
    return next((path for path in map(reference.with_suffix, ENDINGS) if path.is_file()), None)


def of(request: Path) -> tuple[str, ...]:
    return tuple(digest for _, digest in _digests(request))


def edited(reference: Reference, request: Path | None) -> str | None:
    """The name of the first file that differs. Data that are not there cannot be checked."""
    if request is None or not reference.fingerprints:
        return None
    pairs = zip(_digests(request), reference.fingerprints, strict=False)
    return next((path.name for (path, now), then in pairs if now not in ("", then)), None)


def _digests(request: Path) -> Iterator[tuple[Path, str]]:
    """Comments, layout and line endings do not count, and neither does the `report`."""
    from rparity.requests.document import read_document

    root = read_document(request)
    files: list[str] = []

    def plain(node: Node) -> Any:
        if not isinstance(node, MappingNode):
            return list(map(plain, node.value)) if isinstance(node, SequenceNode) else node.value
        pairs = [(plain(key), plain(value)) for key, value in node.value]
        files.extend(value for key, value in pairs if key == "path" and isinstance(value, str))
        return [pair for pair in pairs if node is not root or pair[0] != "report"]

    yield request, hashlib.sha256(json.dumps(plain(root)).encode()).hexdigest()
    for path in (user_path(name, request.parent) for name in dict.fromkeys(files)):
        content = path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else None
        yield path, "" if content is None else hashlib.sha256(content).hexdigest()
