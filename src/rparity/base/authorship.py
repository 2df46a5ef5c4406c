"""Whether rparity wrote a file, told from the whole of its content and never from its name."""

import hashlib
import io
import re
import zipfile

TABLE, REPORT, SCOREBOARD = "table", "report", "scoreboard"

_OPENINGS = {
    "saved fit": rb'\{\s*"format": "rparity fit"',
    "reference": rb'\{\s*"format": "rparity-reference"',
    "list of packages": rb"# R packages added to rparity\.",
    "verdict": rb'\{"passed": \w+, "causes": \[',
    "list of checks": rb'\[\s*\{\s*"id": .*\s*"printed": .*\s*"value": .*\s*"status": ',
}
_COMMENTS = {"tex": "% {}", "yaml": "# {}"} | dict.fromkeys(["md", "html", "xml"], "<!-- {} -->")
_SEAL = re.compile(rb"\n(?:%|#|<!--) Written by rparity: (\w{16})(?: -->)?\n")
# What `to_latex` and the like return, and what 0.2.0 saved, has no seal. Each pattern spans the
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
_SCOREBOARD = re.compile(rb"(<!doctype html>)?<!-- rparity suite score|<testsuites>")
# CSV has no comments, but readers skip a blank line. This one alone ends as on Windows.
_MARKED_CSV = re.compile(rb"term,[^\r\n]*\n(?s:.*)[^\r]\n\r\n")
_NO_TIME = (1980, 1, 1, 0, 0, 0)


def sealed(text: str, ending: str) -> str:
    """The text as a file that `kind_of` knows. A last comment holds the hash of all before it."""
    if ending == "csv":
        return f"{text}\r\n"
    seal = f"Written by rparity: {_hash(text.encode())}"
    return f"{text}\n{_COMMENTS[ending].format(seal)}\n"


def kind_of(content: bytes) -> str | None:
    """What rparity wrote this as. None for another's file, or one that shows an edit."""
    if content.startswith(b"PK"):
        return TABLE if _is_own_archive(content) else None
    if _MARKED_CSV.fullmatch(content):
        return TABLE
    text = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")  # As Git may leave it.
    for kind, opening in _OPENINGS.items():
        if re.match(opening, text):
            return kind
    if seal := _SEAL.search(text):
        is_whole = seal.end() == len(text) and seal[1].decode() == _hash(text[: seal.start()])
    else:
        is_single = text.count(b"</html>") <= 1
        is_whole = is_single and any(re.fullmatch(layout, text) for layout in _UNSEALED)
    if not is_whole:
        return None
    if _SCOREBOARD.match(text) or (seal and seal[0].startswith(b"\n#")):  # No other is YAML.
        return SCOREBOARD
    return REPORT if text.startswith(b'<!doctype html>\n<html lang="en">') else TABLE


def _hash(text: bytes) -> str:
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()[:16]


def _is_own_archive(content: bytes) -> bool:
    """A program that saves an Office file records the time, and rparity alone records none."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            is_timeless = all(part.date_time == _NO_TIME for part in archive.infolist())
            properties = archive.read("docProps/core.xml")
    except (KeyError, RuntimeError, zipfile.BadZipFile):
        return False
    return is_timeless and not re.search(rb"<dcterms:(created|modified)", properties)
