"""Office files are zip archives that hold the time at which they were made."""

import io
import re
import zipfile

_STAMP = re.compile(rb"<dcterms:(created|modified)\b.*?</dcterms:\1>")


def repeatable(archive: io.BytesIO) -> bytes:
    """The same file without its times, so that the same tables give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(archive) as source, zipfile.ZipFile(packed, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == "docProps/core.xml":
                content = _STAMP.sub(b"", content)
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
