"""The pages of the API reference, as directives for Sphinx's autodoc."""

import inspect
from collections.abc import Iterator
from typing import Any

import rparity as rp
import rparity.sklearn
import rparity.suite
import rparity.testing
from rparity.base.glossary import glossary
from rparity.requests import run_request

# By the package that defines them. A model has a page of its own.
TOPICS = {
    "any": "Any R package",
    "files": "Reading data",
    "missing": "Multiple imputation",
    "survival": "Survival curves and their tests",
    "terms": "Tests of terms and model selection",
    "diagnostics": "Diagnostics",
    "effects": "Marginal effects, moderation and correlation",
    "mediation": "Mediation",
    "classifiers": "Classifiers",
    "many": "Many fits and pooled fits",
    "plots": "Plots",
    "reporting": "Reports and tables for papers",
    "results": "What every result has",
    "requests": "Requests and saved fits",
    "sklearn": "Estimators for scikit-learn",
    "parity": "Comparing other programs with R",
    "errors": "Errors and warnings",
}
BESIDE = {"fitting": "results", "runtime": "results", "datasets": "files", "testing": "parity"}


def public() -> dict[str, Any]:
    """Every public function and class, by its full name."""
    found = {f"rparity.{name}": getattr(rp, name) for name in rp.__all__}
    found |= {"rparity.datasets.load": rp.datasets.load}
    found |= {"rparity.requests.run_request": run_request}
    for module in (rparity.sklearn, rparity.suite, rparity.testing):
        found |= {f"{module.__name__}.{name}": getattr(module, name) for name in module.__all__}
    return {name: item for name, item in found.items() if not inspect.ismodule(item)}


def page_of(item: Any) -> str:
    *packages, module = item.__module__.split(".")[1:]
    if module in ("added", "r_call", "r_model", "r_test"):
        return "any"
    package = packages[-1] if packages and packages[-1] in TOPICS else [*packages, module][0]
    return module if package == "models" else BESIDE.get(package, package)


def heading(text: str, mark: str) -> str:
    return f"{text}\n{mark * len(text)}\n"


def entry(name: str, item: Any) -> str:
    if inspect.isfunction(item):
        return f".. autofunction:: {name}\n"
    if issubclass(item, BaseException):
        return f".. autoexception:: {name}\n   :show-inheritance:\n"
    # What every result has is described once, with the classes at which this stops.
    bases = "Fit, FitWithRows, Result, tuple"
    is_base = item in (rp.Result, rp.Fit, rp.FitWithRows)
    inherited = "" if is_base else f"   :inherited-members: {bases}\n"
    if item.__module__ == "rparity.sklearn":  # The rest is scikit-learn's own.
        methods = [each for each in ("fit", "predict", "predict_proba") if hasattr(item, each)]
        return f".. autoclass:: {name}\n   :members: {', '.join(methods)}\n"
    is_made_by_users = item is rp.Model
    return f".. autoclass:: {name}{'' if is_made_by_users else '()'}\n   :members:\n{inherited}"


def pages() -> Iterator[tuple[str, str]]:
    """Each file's name and text. Functions come before the classes of their results."""
    by_page: dict[str, dict[str, Any]] = {}
    for name, item in sorted(public().items(), key=lambda pair: inspect.isclass(pair[1])):
        by_page.setdefault(page_of(item), {})[name] = item
    models = sorted(by_page.keys() - TOPICS.keys())
    for page, items in by_page.items():
        about = inspect.getdoc(inspect.getmodule(next(iter(items.values())))) or ""
        title = TOPICS.get(page) or about.splitlines()[0].rstrip(".").replace("`", "")
        entries = (entry(name, item) for name, item in items.items())
        yield f"{page}.rst", "\n".join([heading(title, "="), *entries])
    index = [heading("Functions and classes", "=")]
    for page in [*models, *TOPICS]:
        names = (name for name, item in by_page[page].items() if inspect.isfunction(item))
        links = ", ".join(f":func:`~{name}`" for name in names)
        index.append(f"- :doc:`{page}`" + f": {links}" * bool(links))
    index += ["", ".. toctree::", "   :hidden:", "", *(f"   {p}" for p in [*models, *TOPICS])]
    yield "index.rst", "\n".join(index) + "\n"
    meanings = ((name, each.meaning.replace("|", r"\|")) for name, each in glossary().items())
    rows = "".join(f"| `{name}` | {meaning} |\n" for name, meaning in sorted(meanings))
    yield "columns.md", f"# The columns of tables\n\n| column | meaning |\n| --- | --- |\n{rows}"
