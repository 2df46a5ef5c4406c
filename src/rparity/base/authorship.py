"""Whether rparity wrote a file, told from the whole of its content and never from its name."""

import hashlib
import io
import re
import zipfile

DOCUMENT = "document"
"""The kind of every page, table, workbook and scoreboard."""

_OPENINGS = {
    "saved fit": rb'\{\s*"format": "rparity fit"',
    "reference": rb'\{\s*"format": "rparity-reference"',
    "verdict": rb'\{"passed": \w+, "causes": \[',
    "list of checks": rb'\[\s*\{\s*"id": .*\s*"printed": .*\s*"value": .*\s*"status": ',
}
_COMMENTS = {"tex": "% {}", "yaml": "# {}"} | dict.fromkeys(["md", "html", "xml"], "<!-- {} -->")
_SEAL = re.compile(rb"\n(?:%|#|<!--) Written by rparity: (\w{16})(?: -->)?\n")
# What `to_latex` and its kin return, and what 0.2.0 saved, has no seal. Each pattern spans the
# file, so that a document with more in it than the table does not match.
_UNSEALED = [
    rb"\\begin\{table\}\[htbp\]\n\\centering\n(\\caption.*\n)?(\\sbox0\{%\n)?\\begin\{tabular\}.*\n"
    rb"(\\(top|mid)rule\n|.* \\\\\n)++\\bottomrule\n\\end\{tabular\}"
    rb"(\}\n\\ifdim.*|(?=\n\\par\\smallskip\{\\footnotesize))\n(\\par\\smallskip.*\n)?\\end\{table\}\n",
    rb"(\*\*.*\*\*\n\n)?\| {5,}\|.*\n\| :-+ (\| -+: )*\|\n(\| .* \|\n)*+(\n\*Note\.\* .*\n)?",
    rb'(<!doctype html>\n<meta charset="utf-8">\n)?<table class="tex2jax_ignore mathjax_ignore".*\n'
    rb"(<(caption|tr|tfoot)>.*\n|</?t(head|body).*\n)++</table>\n",
    rb'<!doctype html>\n<html lang="en">\n<head>\n(?s:.*?)</head>\n<body>\n<header>\n<h1>(?s:.*?)'
    rb'</h1>\n<p class="aside">Computed by rparity (?s:.*)</section>\n</main>\n</body>\n</html>\n?',
    rb"<!-- rparity suite score -->\n.*\n\n(\|.*\n)++\n.*\n(\n\*\*.*\*\*\n\n(\|.*\n)++)*",
    rb"<!doctype html><!-- rparity suite score -->\n(?s:.*)</html>\n",
    rb'<testsuites>\n  <testsuite name="rparity suite score"(?s:.*)</testsuites>\n',
]
# A cell as only a paper has it: 1.2***, 12 (37.5), [0.1, 0.4], .87 or <.001.
_PRINTED_CELL = re.compile(rb""","?'?(-?[\d.]+\*|(-?[\d.,]+ )?[(\[]-?[\d.]|(< ?|-)?\.\d)""")
_CSV_MARK = b"\n\r\n"
_NO_TIME = (1980, 1, 1, 0, 0, 0)


def sealed(text: str, ending: str) -> str:
    """The text as a file that `kind_of` knows. A last comment holds the hash of all before it."""
    if ending == "csv":  # It has no comments, but readers skip a blank line.
        return text if kind_of(text.encode()) else text.removesuffix("\n") + _CSV_MARK.decode()
    seal = f"Written by rparity: {_hash(text.encode())}"
    return f"{text}\n{_COMMENTS[ending].format(seal)}\n"


def kind_of(content: bytes) -> str | None:
    """What rparity wrote this as. None for another's file, or one that shows an edit."""
    if content.startswith(b"PK"):
        return DOCUMENT if _is_own_archive(content) else None
    if content.startswith(b"term,"):
        return DOCUMENT if content.endswith(_CSV_MARK) or _is_printed_table(content) else None
    text = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")  # As Git may leave it.
    for kind, opening in _OPENINGS.items():
        if re.match(opening, text):
            return kind
    if seal := _SEAL.search(text):
        is_whole = seal.end() == len(text) and seal[1].decode() == _hash(text[: seal.start()])
        return DOCUMENT if is_whole else None
    if text.count(b"</html>") > 1:
        return None
    return DOCUMENT if any(re.fullmatch(layout, text) for layout in _UNSEALED) else None


def _hash(text: bytes) -> str:
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _is_printed_table(content: bytes) -> bool:
    """Data may begin with a column `term` too, and a table of coefficients does."""
    header, _, rows = content.partition(b"\n")
    return b"estimate" not in header.rstrip().split(b",") and bool(_PRINTED_CELL.search(rows))


def _is_own_archive(content: bytes) -> bool:
    """A program that saves an Office file records the time, and rparity alone records none."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            is_timeless = all(part.date_time == _NO_TIME for part in archive.infolist())
            properties = archive.read("docProps/core.xml")
    except (KeyError, RuntimeError, zipfile.BadZipFile):
        return False
    return is_timeless and not re.search(rb"<dcterms:(created|modified)", properties)
