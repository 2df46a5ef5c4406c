"""A saved fit of version 1, which releases up to 0.2.0 wrote, in the terms of today's format."""

from typing import Any

Contents = dict[str, Any]


def brought_forward(contents: Contents) -> Contents:
    """Its comparisons were never checked, and a pooled fit's columns were out of order."""
    domain = contents.get("svydesign", {}).get("subset")
    texts = [contents["formula"], contents["arguments"].get("subset"), domain]
    data = {**contents["data"], "as_saved": {"texts": list(filter(None, texts)), "draws": False}}
    if "mice" in contents:
        data["columns"] = _in_order_of_terms(contents)
    return {**contents, "data": data}


def _in_order_of_terms(contents: Contents) -> list[dict[str, Any]]:
    """The columns that mice excluded were written last, though `.` took them in their places.

    The others stay in their order, which the draws follow.
    """
    columns = {column["name"]: column for column in contents["data"]["columns"]}
    excluded = set(contents["mice"]["exclude"])
    terms = (term.replace("`", "") for term in contents["coefficients"]["term"])
    in_terms = dict.fromkeys(
        max(filter(term.startswith, columns), key=len, default="") for term in terms
    )
    names = [name for name in columns if name not in excluded or name not in in_terms]
    place = len(names)
    for name in filter(None, reversed(in_terms)):
        if name in excluded:
            names.insert(place, name)
        place = names.index(name)
    return [columns[name] for name in names]
