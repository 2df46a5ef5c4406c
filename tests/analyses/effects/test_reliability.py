"""Cronbach's alpha."""

import pytest
from support import assert_close, data, oracle, warning

import rparity as rp

ITEMS = ["Ozone", "Solar.R", "Wind", "Temp"]


def test_the_scale_and_its_items():
    found = rp.cronbach_alpha(data("airquality"), ITEMS, reverse="Wind", level=0.9)
    whole = ["estimate", "conf_low", "conf_high", "standardized_alpha", "mean", "sd"]
    assert_close(found[whole][:1], oracle("reliability")["scale"])
    each = ["mean", "sd", "item_rest_correlation", "alpha_if_dropped"]
    assert_close(found[each][1:], oracle("reliability")["items"])
    assert found["reversed"][1:].tolist() == [False, False, True, False]
    text = rp.apa(found).replace("\N{NO-BREAK SPACE}", " ")
    alpha = f"{oracle('reliability')['scale'][0]:.2f}"[1:]
    assert f"4 items (N = 111), with Wind reversed, Cronbach's α = {alpha}, 90% CI" in text
    assert "Feldt" in repr(rp.paper_table(found))


def test_an_item_that_runs_against_the_rest_is_named():
    with warning("correlate negatively.*'Wind'"):
        rp.cronbach_alpha(data("airquality"), ITEMS)


def test_limits_change_the_means_of_reversed_items():
    ratings = data("attitude")
    with warning("correlate negatively"):
        found = rp.cronbach_alpha(ratings, ["rating", "raises"], reverse="raises", limits=[0, 100])
    assert_close(found["mean"][2], 100 - ratings["raises"].mean())
    assert found["alpha_if_dropped"].isna().all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "of kind factor"),
        ({"items": ["Sepal.Width"]}, "two or more"),
        ({"items": ["Sepal.Width", "one"]}, "constant"),
        ({"items": ["Sepal.Width", "Petal.Width"], "reverse": "one"}, "not an item"),
        (
            {"items": ["Sepal.Width", "Petal.Width"], "reverse": "Sepal.Width", "limits": [1, 5]},
            "beyond",
        ),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(rp.InputError, match=message):
        rp.cronbach_alpha(data("iris").assign(one=1), **arguments)
