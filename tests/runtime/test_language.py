"""R speaks English, by which our R code knows its messages, and keeps to UTC, wherever it runs."""

import pandas as pd
from support import assert_close, lacking, quietly, results_of_script, rscript

import rparity as rp
from rparity.runtime.install import ready_runtime

SESSION = """
own <- function() tryCatch(log(-1), warning = conditionMessage)
heard <- own()
withCallingHandlers(source("analysis.R"), warning = function(w) heard <<- c(heard, w$message))
writeLines(c(heard, own()), "heard.txt")
"""


def test_r_is_not_left_to_the_system_s_language():
    assert ready_runtime().environment()["LANGUAGE"] == "en"


def test_a_script_warns_as_in_english_and_gives_the_language_back(tmp_path):
    separated = pd.DataFrame({"x": range(12), "y": [0] * 6 + [1] * 6})
    with quietly():
        rp.glm("y ~ x", separated, family="binomial").export(tmp_path)
    (tmp_path / "session.R").write_text(SESSION)

    def heard(language):
        rscript(tmp_path / "session.R", cwd=tmp_path, LANGUAGE=language)
        return (tmp_path / "heard.txt").read_text("utf-8").splitlines()

    (english, *expected, _), (before, *found, after) = heard("en"), heard("ru")
    if before == english:
        lacking("R does not translate its messages in this locale.")
    assert expected
    assert (found, after) == (expected, before)


def test_a_script_reads_a_time_in_utc_and_gives_the_zone_back(tmp_path):
    frame = pd.DataFrame(
        {"y": [1, 2, 4, 8], "t": pd.date_range("2020-02-01", periods=4, freq="6h")}
    )
    with quietly():
        table = rp.lm("y ~ I(t > '2020-02-01 09:00')", frame).coefficients()
    script = rp.export({"fit": table}, tmp_path)
    with script.open("a") as file:
        file.write('stopifnot(format(.POSIXct(0), "%H") == "09")\n')
    assert_close(results_of_script(script, TZ="Asia/Tokyo")["fit/estimate"], [1.5, 4.5])
