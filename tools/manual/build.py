"""Builds the documentation site in build/site: `make docs`. Any warning of Sphinx's fails it.

The README is its first page, and the README's table of pages its navigation.
"""

import re
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import reference
from sphinx.cmd.build import build_main

from examples import ROOT, executed

SOURCE, SITE = ROOT / "build/source", ROOT / "build/site"


def navigation(readme: str) -> str:
    trees = []
    for caption, cell in re.findall(r"^\| (.+?) \| (.*\]\(.*) \|$", readme, re.MULTILINE):
        links = re.findall(r"\[(.*?)\]\((.*?)\.md\)", cell)
        pages = [f"{text[0].upper()}{text[1:]} <{page}>" for text, page in links]
        pages += ["api/index", "api/columns"] * (caption == "Reference")
        trees.append("\n".join(["```{toctree}", f":caption: {caption}", ":hidden:", *pages, "```"]))
    return "\n\n".join(trees)


def write_page(page: Path) -> None:
    is_readme = page.name == "README.md"
    target = SOURCE / ("index.md" if is_readme else page.relative_to(ROOT))
    text = executed(page, target)[0]
    target.write_text(f"{text}\n{navigation(text)}\n" if is_readme else text, "utf-8")


def main() -> int:
    for folder in (SOURCE, SITE):
        shutil.rmtree(folder, ignore_errors=True)
    for folder in ("docs", "examples"):
        shutil.copytree(ROOT / folder, SOURCE / folder)
    (SOURCE / "api").mkdir()
    for name, text in reference.pages():
        (SOURCE / "api" / name).write_text(text, "utf-8")
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(write_page, pages))
    settings = ["--conf-dir", str(Path(__file__).parent), "--doctree-dir", str(SOURCE / ".trees")]
    return build_main([*settings, "--fail-on-warning", "--quiet", str(SOURCE), str(SITE)])


if __name__ == "__main__":
    sys.exit(main())
