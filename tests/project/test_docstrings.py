"""Help in an editor: each docstring, as the source has it, is complete, and its example runs."""

import ast
import doctest
import inspect
import re
import textwrap

import matplotlib.pyplot as plt
import pytest
from manual.reference import public

from rparity.requests import catalog

FUNCTIONS = {name: item for name, item in public().items() if inspect.isfunction(item)}
METHODS = {
    method.__qualname__: method
    for kind in filter(inspect.isclass, public().values())
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("rparity")
}


def sections(function):
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    summary, *parts = re.split(
        r"\n\n(Args|Returns|In R|Examples):\n", ast.get_docstring(definition)
    )
    return {"": summary, **dict(zip(parts[::2], parts[1::2], strict=True))}


@pytest.mark.parametrize("name", FUNCTIONS | METHODS)
def test_it_describes_its_arguments_in_order_and_what_it_returns(name):
    function = (FUNCTIONS | METHODS)[name]
    found, signature = sections(function), inspect.signature(function)
    described = re.findall(r"^    \*{0,2}(\w+): \S", found.get("Args", ""), re.MULTILINE)
    assert described == [each for each in signature.parameters if each != "self"]
    assert ("Returns" in found) == (signature.return_annotation is not None)
    assert not re.search(r"`\w+`s\b", "".join(found.values())), "Sphinx cannot read `name`s."


@pytest.mark.parametrize("name", catalog.functions())
def test_an_analysis_names_its_call_in_r(name):
    assert "`" in sections(FUNCTIONS[f"rparity.{name}"]).get("In R", "")


@pytest.mark.parametrize(
    "name", [*FUNCTIONS, *(name for name, each in METHODS.items() if ">>>" in (each.__doc__ or ""))]
)
def test_its_example_runs_and_shows_what_it_says(name, tmp_path, monkeypatch):
    """An example that raises a warning fails too."""
    monkeypatch.chdir(tmp_path)
    text = sections((FUNCTIONS | METHODS)[name]).get("Examples", "")
    assert f"{name.rpartition('.')[2]}(" in text
    example, report = doctest.DocTestParser().get_doctest(text, {}, name, None, 0), []
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    failed = runner.run(example, out=report.append).failed
    plt.close("all")
    assert not failed, "".join(report)
