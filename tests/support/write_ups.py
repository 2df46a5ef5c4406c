"""Reading sentences and figures, on data whose columns all have long labels."""

import itertools
import re
from dataclasses import replace

import numpy as np
from invariance.designs import draw
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

import rparity as rp

LABELS = {
    "y": "Outcome as recorded at the last visit to the surgery (units)",
    "x": "Systolic blood pressure at admission to hospital (mmHg)",
    "z": "Serum creatinine before the operation (mg/dL)",
    "g": "Treatment to which the patient was assigned",
    "h": "History of diabetes",
    "u": "Body mass index",
    "w": "Inverse probability of selection",
    "status": "Vital state at the end of follow-up",
    "site": "Recruiting centre",
    "clinic": "Place of care",
    "exposure": "Years at risk",
}
BARE = re.compile(rf"(?<![\w'])({'|'.join(LABELS)}|g[abc]|hyes)(?![\w'])")
FIGURE = r"-?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?|-?\.\d+"


def said(result, **options):
    return rp.apa(result, **options).replace("\xa0", " ").replace("−", "-")


def quoted(text):
    """The figures after each symbol, in intervals, and in a statistic's brackets."""
    spans = re.findall(r"CI \[(.*?)\]|(?:\b[tF]|χ²)\((.*?)\) =", text)
    symbol = r"[,;] (?!the event)(?:(?!For )[^,;=:<])*?(?:\([\d., ]+\))?"
    after = re.findall(rf"{symbol} = ({FIGURE})(?=, [^=]*(?:CI| [=<>])|\.(?: |$))", text)
    return after + [n for span in spans for n in re.findall(FIGURE, "".join(span))]


def assert_in_tables(text, *tables, others=(), figures=quoted):
    values = [table.select_dtypes("number").astype(float).to_numpy().ravel() for table in tables]
    values = np.concatenate([*values, np.array(others, float)])
    for figure in figures(text):
        digits, _, power = figure.replace(",", "").partition("e")
        half_unit = 0.5001 * 10.0 ** (int(power or 0) - len(digits.partition(".")[2]))
        assert (abs(values - float(figure.replace(",", ""))) <= half_unit).any(), (figure, text)


def labelled(family):
    design = draw(family, 0, empty_cell=False)
    design = replace(design, options={k: v for k, v in design.options.items() if k != "contrasts"})
    design.data.attrs["labels"] = LABELS
    return design


def boxes(figure):
    """Each text that is drawn, with its extent."""
    renderer, found = FigureCanvasAgg(figure).get_renderer(), {}
    renderer.draw_text = lambda *_, **__: None  # Only their places matter.
    figure.draw(renderer)
    texts = []
    for ax in figure.axes:
        texts += [ax.xaxis.label, ax.yaxis.label, *ax.texts]
        texts += ax.get_legend().findobj(Text) if ax.get_legend() else []
        for axis in (ax.xaxis, ax.yaxis):
            low, high = sorted(axis.get_view_interval())
            texts += (t.label1 for t in axis.get_major_ticks() if low <= t.get_loc() <= high)
    for text in texts:
        if text.get_text() and text.get_visible():
            found[text] = Text.get_window_extent(text, renderer).padded(-0.5)
    return found


def checked_words(figure):
    found = boxes(figure)
    pairs = itertools.combinations(found, 2)
    assert [(a, b) for a, b in pairs if found[a].overlaps(found[b])] == []
    inside = figure.bbox.contains
    assert [t for t, box in found.items() if not (inside(*box.min) and inside(*box.max))] == []
    said = " ".join(text.get_text().replace("\n", " ") for text in found)
    assert "…" not in said
    assert not BARE.search(said), said
    return said
