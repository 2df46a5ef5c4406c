"""Adjustments for multiplicity within groups and across them."""

import pytest
from support import assert_close, data, oracle, warning

import rparity as rp


@pytest.fixture(scope="module")
def cells():
    return rp.emmeans(rp.lm("breaks ~ wool * tension", data("warpbreaks")), "wool", by="tension")


def test_an_adjustment_of_one_test_in_each_group_warns(cells):
    with warning("Nothing was adjusted.*across_groups=True.*all 3 tests"):
        assert cells.contrasts(adjust="holm")["p_value"].equals(cells.contrasts()["p_value"])


def test_across_groups(cells):
    table = cells.contrasts(adjust="holm", across_groups=True)
    assert table["by"].tolist() == ["tension = L", "tension = M", "tension = H"]
    assert_close(table["p_value"], oracle("averages")["across groups"])
    means = cells.means(adjust="bonferroni", across_groups=True)
    assert_close(means["conf_low"], oracle("averages")["means across groups"])


def test_across_groups_is_never_ignored(cells):
    with pytest.raises(rp.InputError, match="needs an `adjust`"):
        cells.contrasts(across_groups=True)
    one = rp.emmeans(rp.lm("breaks ~ tension", data("warpbreaks")), "tension")
    with pytest.raises(rp.InputError, match="one group"):
        one.contrasts(adjust="holm", across_groups=True)


@pytest.mark.parametrize("name", ["cost ($)", "a[[1]]", 'say "x"', "x$y+stop('ran')", " a\\b"])
def test_a_column_s_name_stays_text(name):
    def trends(column):
        rows = data("mtcars").rename(columns={"wt": column, "cyl": f"{column} 2"})
        x, g = (f"`{text}`".replace("\\", "\\\\") for text in (column, f"{column} 2"))
        fit = rp.lm(f"mpg ~ {x} * factor({g})", rows)
        return rp.emtrends(fit, column, by=f"{column} 2", at={column: 3}).trends()

    table = trends(name)
    assert_close(table["estimate"], trends("x")["estimate"])
    assert (table["measure"][0], table["by"][0]) == (f"{name}.trend", f"{name} 2 = 4")
