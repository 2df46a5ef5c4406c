"""Any frame of supported dtypes crosses to R and back unchanged, by pipe and by script."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import data, rscript

import rparity as rp
from rparity.base.output import write_files
from rparity.data.snapshot import Snapshot
from rparity.data.source import Source
from rparity.results import standalone
from rparity.results.standalone import Computation
from rparity.runtime.jobs import run
from rparity.script.script import Script

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=8) | st.sampled_from(
    ["NA", "None", "", '"); stop("x', "`", "\\", "\r\n", "да", "\u202e"]
)
MOMENTS = st.datetimes(datetime.datetime(1900, 1, 1), datetime.datetime(2100, 1, 1))
VALUES = {
    "float64": st.floats() | st.none(),
    "float32": st.floats(width=32),
    "Float64": st.floats(allow_nan=False) | st.none(),
    "int8": st.integers(-128, 127),
    "int32": st.integers(-(2**31), 2**31 - 1),
    "uint64": st.integers(0, 2**53),
    "Int64": st.integers(-(2**53), 2**53) | st.none(),
    "int64[pyarrow]": st.integers(-(2**53), 2**53) | st.none(),
    "bool": st.booleans(),
    "boolean": st.booleans() | st.none(),
    "bool[pyarrow]": st.booleans() | st.none(),
    "object": TEXT | st.sampled_from([None, np.nan, pd.NA]),
    "string": TEXT | st.none(),
    "datetime64[us]": MOMENTS | st.none(),
    "timedelta64[us]": st.timedeltas(-datetime.timedelta(999), datetime.timedelta(999)) | st.none(),
}


@st.composite
def frames(draw):
    n = draw(st.integers(0, 6))
    columns = {}
    for name in draw(st.lists(TEXT.filter(len), min_size=1, max_size=5, unique=True)):
        dtype = draw(st.sampled_from([*VALUES, "category"]))
        if dtype == "category":
            levels = draw(st.lists(TEXT, max_size=4, unique=True))
            codes = draw(st.lists(st.integers(-1, len(levels) - 1), min_size=n, max_size=n))
            columns[name] = pd.Categorical.from_codes(codes, levels, ordered=draw(st.booleans()))
        else:
            values = draw(st.lists(VALUES[dtype], min_size=n, max_size=n))
            columns[name] = pd.Series(values, dtype=dtype)
    return pd.DataFrame(columns)


def script_for(frame):
    source = Source(frame)
    return Script(inputs={"dat": Snapshot(tuple(map(source.column, source.names)), len(frame))})


def used_levels(frame):
    """A script has stand-ins for the other levels' labels."""
    frame = frame.copy()
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    return frame


def plain(column):
    return [None if pd.isna(value) else value for value in column.astype(object)]


@settings(max_examples=200)
@given(frames())
def test_through_the_pipe(frame):
    back = run(script_for(frame), "dat").value
    assert list(back.columns) == list(frame.columns)
    for name, column in frame.items():
        assert plain(back[name]) == plain(column)
        if column.dtype == "category":
            assert list(back[name].cat.categories) == list(column.cat.categories)
            assert back[name].cat.ordered == column.cat.ordered


@pytest.mark.parametrize("inline", [True, False])
@settings(max_examples=6)
@given(st.lists(frames().filter(len), min_size=8, max_size=8))
def test_an_exported_script_rebuilds_the_very_frame(tmp_path_factory, inline, examples):
    folder = tmp_path_factory.mktemp("export")
    # The text that R would write tells NA from NaN, and every bit of every double.
    query = 'paste(c(deparse(dat, control = "exact"), ""), collapse = "")'
    scripts = {str(at): script_for(used_levels(frame)) for at, frame in enumerate(examples)}
    wanted = {name: Computation(script, query) for name, script in scripts.items()}
    one_file = {"analysis.R": standalone.script_text(wanted)}
    files = one_file if inline else standalone.folder_files(wanted)
    files["analysis.R"] += 'for (text in results) cat("@", charToRaw(text), sep = "")'
    write_files(folder, files)
    from_r = rscript(folder / "analysis.R").split("@")[-len(scripts) :]
    assert from_r == [run(script, query).value[0].encode().hex() for script in scripts.values()]


def test_every_double_survives_an_export(tmp_path):
    values = np.random.default_rng(3).integers(0, 2**64, 20_000, dtype=np.uint64).view(np.float64)
    values = values[np.isfinite(values)]
    script = script_for(pd.DataFrame({"x": values}))
    files = {"analysis.R": standalone.script_text({"none": Computation(script, "1")})}
    write_files(tmp_path, {"analysis.R": files["analysis.R"] + 'writeBin(dat$x, "x.bin")'})
    rscript(tmp_path / "analysis.R", cwd=tmp_path)
    np.testing.assert_array_equal(np.fromfile(tmp_path / "x.bin"), values)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_tables_give_the_same_fit(convert):
    frame = data("airquality").assign(hot=lambda f: (f["Temp"] > 80).mask(f["Day"] == 1))
    frame["half"] = np.where(frame["Day"] > 15, "late", "Early")
    formula = "Ozone ~ Wind + hot + half"
    expected = rp.lm(formula, frame)
    fit = rp.lm(formula, convert(frame))
    assert fit.coefficients().equals(expected.coefficients())
    assert fit.predict(convert(frame)).equals(expected.predict(frame))


def test_a_polars_enum_keeps_its_order():
    frame = pl.DataFrame(
        {"y": [1, 2, 4, 7], "g": pl.Series(list("abab"), dtype=pl.Enum(["b", "a"]))}
    )
    assert rp.lm("y ~ g", frame).provenance.reference_levels == {"g": "b"}


def test_times_are_counted_as_r_counts_them_and_the_unit_is_told():
    days = pd.date_range("2020-01-01", periods=4)
    for column, unit, slope in [(days.date, "days", 1), (days, "seconds", 1 / 86_400)]:
        fit = rp.lm("y ~ day", pd.DataFrame({"y": [0, 2, 2, 3 + 1 / 3], "day": column}))
        assert f"'day' holds times, which R counts in {unit}" in fit.warnings[0]
        assert fit.coefficients()["estimate"].iloc[1] == pytest.approx(slope)
        new = fit.predict(pd.DataFrame({"day": days}))["estimate"]
        assert new.tolist() == pytest.approx(fit.predict()["estimate"].tolist())
