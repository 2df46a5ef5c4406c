"""Sphinx's settings for the site that build.py assembles."""

import inspect
import re
import typing
from pathlib import Path

import rparity
from rparity.base.checks import describe, options_of
from rparity.data import Frame

project = "rparity"
release = rparity.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]

myst_heading_anchors = 3
default_role = "code"  # Docstrings quote code as Markdown does.
smartquotes_action = "D"  # Dashes alone, since a quotation mark may be code.
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
napoleon_use_rtype = False
napoleon_custom_sections = ["In R"]
toc_object_entries_show_parents = "hide"
copybutton_prompt_text = r">>> |\.\.\. "
copybutton_prompt_is_regexp = True
copybutton_selector = "div:not(.output) > div.highlight > pre"

html_theme = "furo"
html_title = f"rparity {release}"
html_static_path = ["static"]
html_css_files = ["site.css"]
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_show_copyright = html_show_sourcelink = html_copy_source = False


def what_arguments_take(_app, _what, _name, item, _options, lines):
    """In the words of the error that another value gets, which say more than a type's name."""
    if not inspect.isfunction(item) or not item.__module__.startswith("rparity"):
        return
    for name, hint in typing.get_type_hints(item, include_extras=True).items():
        options = (option for option in options_of(hint) if option is not type(None))
        words = ("a table" if option == Frame else describe(option) for option in options)
        for at, line in enumerate(lines):
            if line.startswith(f":param {name}:") and hint is not typing.Any:
                text = " or ".join(dict.fromkeys(words)).replace("of type ", "")
                text = re.sub(r"from (-?\d+) to 2147483647", r"of at least \1", text)
                text = re.sub(r" of at least -\d+|(?<=a mapping) \(each.*", "", text)
                lines.insert(at, f":type {name}: :emphasis:`{text}`")
                break


def setup(app):
    app.connect("autodoc-process-docstring", what_arguments_take, priority=600)
