"""Every guess of the reader that could change a number is either safe or spoken."""

import bz2
import gzip
import lzma
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import rparity as rp
from rparity.files import load_data

ANSWERS = "m,yes\nf,no\nf,yes\nm,no\n"


@pytest.fixture
def read(tmp_path):
    def reading(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return rp.read_data(tmp_path / name, **options)

    return reading


def test_ticked_boxes_are_text_and_do_not_set_the_decimal_mark(read):
    content = 'used,rt\n3,1.254\n"2,3",2.031\n2,0\n'
    assert read(content, select=["rt"])["rt"].tolist() == [1.254, 2.031, 0]
    with pytest.warns(rp.RWarning, match="'2,3' in row 3, read as a list.*`decimal`.*`text`"):
        assert read(content)["used"].tolist() == ["3", "2,3", "2"]
    assert read(content, decimal=",", select=["used"])["used"].tolist() == [3, 2.3, 2]
    with pytest.warns(rp.RWarning, match="'70,5' in row 3, read as a number"):
        assert read(content.replace("2,3", "70,5")).iloc[1].tolist() == [70.5, 2.031]


def test_a_number_in_a_column_of_remarks_does_not_set_the_mark(read):
    assert read('note,rt\nlate,1.254\n"112,5",2.031\nill,1\ntired,2\n')["rt"][0] == 1.254


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("x;y\n1.234;1,5\n950;2\n", 1234),
        ("x;y\n1,234;1,5\n0;2\n", 1.234),
        ("x\ty\n1.234\t1.5\n0\t2\n", 1.234),
        ('x,y\n"1,234",1.5\n0,2\n', 1234),
        ('x,y\n1.234,"112,5"\n0,2\n', 1234),
        ("x;y\n1.234;1\n2,5;2\n", 1234),
    ],
)
def test_a_mark_that_other_cells_decide_is_spoken(read, content, first):
    with pytest.warns(rp.RWarning, match=f"'x' .* row 2.* suggest {first}. State `decimal`"):
        assert read(content)["x"][0] == first


def test_a_column_that_shows_its_groups_of_thousands_needs_no_word(read):
    assert read("x;y\n1.234;1\n2.500,5;2\n")["x"].tolist() == [1234, 2500.5]


def test_columns_that_disagree_settle_nothing(read):
    content = "id;days;pay\n1.0;0;0\n2.0;26,1;12,345\n"
    with pytest.raises(rp.DataError, match="'pay' has '12,345' in row 3.*State `decimal`"):
        read(content)
    assert read(content, decimal=",", text=["id"])["pay"].tolist() == [0, 12.345]


def test_different_cells_never_become_one_number_without_a_word(read):
    for options in ({}, {"decimal": "."}):
        with pytest.warns(rp.RWarning, match="'01' and '001', which were kept as text"):
            assert read("g,y\n01,1\n001,2\n1,3\n", **options)["g"].tolist() == ["01", "001", "1"]
    content = "g,y\n1.1,1\n1.10,2\n"
    with pytest.warns(rp.RWarning, match="'1.1' and '1.10', which were read as one number.*`text`"):
        assert read(content)["g"].tolist() == [1.1, 1.1]
    assert read(content, text=["g"])["g"].tolist() == ["1.1", "1.10"]
    assert read("g,y\n2,01\n2.0,02\n").to_dict("list") == {"g": [2, 2], "y": [1, 2]}


@pytest.mark.parametrize(
    ("extra", "rows"),
    [
        ('Your sex?,Agree?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n', "2, 3"),
        ("Q1,Q2\n", "2"),
    ],
)
def test_further_headings_are_no_respondents(read, extra, rows):
    with pytest.warns(rp.RWarning, match=f"left out, as by `skip_rows`: {rows}"):
        assert read("Q1,Q2\n" + extra + ANSWERS)["Q1"].tolist() == ["m", "f", "f", "m"]


def test_the_header_of_a_second_file_pasted_below_is_left_out(read):
    with pytest.warns(rp.RWarning, match="Rows of headings were left out.*: 6"):
        assert len(read(("sex,agrees\n" + ANSWERS) * 2)) == 8


@pytest.mark.parametrize("top", ["Q1,Q2\nYour sex?,Agree?\n", "Survey, wave one\nsex,agrees\n"])
def test_a_row_that_may_be_a_heading_is_pointed_out(read, top):
    with pytest.warns(rp.RWarning, match="Row 2 .* like a heading.*`skip_rows` or `header_row`"):
        read(top + ANSWERS)
    assert len(read(top + ANSWERS, skip_rows=[2])) == len(read(top + ANSWERS, header_row=2)) == 4


@pytest.mark.parametrize("title", ["Survey, wave one", "Survey, wave one, final", "Survey, 2024"])
def test_a_title_with_a_comma_above_a_table_of_text(read, title):
    with pytest.warns(rp.RWarning, match="Row 1 was taken for a title.*`header_row`"):
        frame = read(f"{title}\n\nsex,agrees\n{ANSWERS}")
    assert frame.to_dict("list") == {"sex": list("mffm"), "agrees": ["yes", "no", "yes", "no"]}
    assert read(f"sex,agrees\n\n{ANSWERS}").equals(frame)


def test_one_column_with_decimal_commas(read):
    content = "weight, kg\n70,5\n65,2\n"
    with pytest.warns(rp.RWarning, match="'weight, kg' was read as two columns. State `separator`"):
        read(content)
    for name, options in (("weight, kg", {"decimal": ","}), ("weight", {})):
        with pytest.warns(rp.RWarning, match="read as one column. State `separator`"):
            frame = read(content.replace("weight, kg", name), **options)
        assert frame.to_dict("list") == {name: [70.5, 65.2]}
    assert read(content, separator=";").to_dict("list") == {"weight, kg": [70.5, 65.2]}
    assert read(content, separator=",").to_dict("list") == {"weight": [70, 65], "kg": [5, 2]}


def test_a_few_cyrillic_letters_among_much_ascii(read):
    content = "branch;spend;пол\n" + "Riverside;1;м\n" + "Old Station;2;ж\n" * 300
    with pytest.warns(rp.RWarning, match="1251, a guess, with 'пол'"):
        assert read(content.encode("cp1251"))["пол"][0] == "м"


def test_a_stated_encoding_is_obeyed_despite_stray_bytes(read):
    content = "пол;y\nм;1\n".encode() + b"a\xe9;2\na\xe8;3\n"
    with pytest.warns(rp.RWarning, match=r"not utf-8 were kept, as in a\\xe9"):
        assert read(content, encoding="utf-8")["пол"].tolist() == ["м", r"a\xe9", r"a\xe8"]


@pytest.mark.parametrize("cell", ["31/01/24", "31-Jan-24", "31 января 2024", "1:30", "9:30 PM"])
def test_dates_and_times_that_stay_text_are_pointed_out(read, cell):
    with pytest.warns(rp.RWarning, match=f"'{cell}' in row 2, read as text"):
        assert read(f"t,y\n{cell},1\n{cell},2\n")["t"].tolist() == [cell] * 2


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/01/2024", "02/01/2024", "01/14/2024"], "holds dates, but row 4"),
        (["2024-01-13", "2024-13-01"], "holds dates, but row 3"),
        (["2024-01-13 09:00+01:00", "2024-01-13 09:00"], "with a zone and times without"),
        (["0:01:30", "0:02:00", "1:30"], "holds durations, but row 4"),
    ],
)
def test_times_that_contradict_each_other_are_refused(read, cells, message):
    with pytest.raises(rp.DataError, match=message):
        read("t,y\n" + "".join(f"{cell},1\n" for cell in cells))


def test_dates_that_a_spreadsheet_converted_in_part(read):
    with pytest.warns(rp.RWarning, match="'13/01/2024' among dates whose day and month may be"):
        read("t,y\n2024-12-01,1\n13/01/2024,2\n")


def test_times_with_a_zone_keep_one(read):
    with pytest.warns(rp.RWarning, match="'t' has times with different offsets.*put in UTC"):
        found = read("t,y\n2024-01-31T09:00:00+09:00,1\n2024-01-31 00:00:00Z,2\n")["t"]
    assert found.tolist() == [pd.Timestamp("2024-01-31", tz="UTC")] * 2


@pytest.mark.parametrize("zones", [("+02:00", "+0200"), (" -05", "-05:00"), ("Z", " UTC")])
def test_a_filter_is_read_in_the_offset_that_the_times_share(read, zones):
    content = "t,y\n2020-03-29T23:30{},1\nNA,2\n2020-03-30T00:30{},3\n".format(*zones)
    assert read(content, keep="!is.na(t) & t >= '2020-03-30'")["y"].tolist() == [3]


@pytest.mark.parametrize("rows", ["low dose 5\nhigh dose 6\n", "10 mg 5\n20 mg 6\n"])
def test_words_that_are_taken_for_row_names_are_pointed_out(read, rows):
    with pytest.warns(rp.RWarning, match="first word, such as '(low|10)', is in no column"):
        read("group y\n" + rows)


@pytest.mark.parametrize(
    ("name", "module"),
    [("d.csv.gz", gzip), ("d.csv.bz2", bz2), ("d.csv.xz", lzma), ("d.rds", gzip)],
)
def test_a_decompression_bomb_is_refused_quickly(read, name, module):
    bomb = module.compress(b"0" * 10**7) * 1000  # Streams may follow each other: 10 GB in all.
    started = time.process_time()
    with pytest.raises(rp.DataError, match="may unpack to 200 MB"):
        read(bomb[:2_000_000], name)
    assert time.process_time() - started < 10
    with pytest.raises(rp.DataError, match="cut short"):
        read(bomb[:30], name)


def test_other_input_past_a_limit(read, tmp_path):
    for content in ("x" + ",x" * 100_000, "x,y\n" + "1,2\n" * 1000 + "," * 50_000):
        with pytest.raises(rp.DataError, match="The limits are 100,000 columns"):
            read(content)
    pd.DataFrame(False, range(10**7), [f"x{at}" for at in range(21)]).to_parquet(tmp_path / "p")
    with pytest.raises(rp.DataError, match="may unpack to 200 MB"):
        read((tmp_path / "p").read_bytes(), "d.parquet")


def test_reads_in_threads_keep_their_own_warnings_and_change_no_filter(tmp_path):
    paths = [tmp_path / f"{at}.{'xlsx' if at % 2 else 'csv'}" for at in range(8)]
    for at, path in enumerate(paths):
        frame = pd.DataFrame({f"g{at}": ["01", "1"], "y": [at, 0.5]})
        (frame.to_excel if at % 2 else frame.to_csv)(path, index=False)
    filters = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        frames = list(pool.map(lambda path: load_data(path=path), paths))
    assert warnings.filters == filters
    for at, frame in enumerate(frames):
        (note,) = frame.attrs["warnings"]
        assert f"'g{at}'" in note
        assert frame["y"].tolist() == [at, 0.5]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("x y\n1 2\n3 4\n", {"x": [1, 3], "y": [2, 4]}),
        ("g y\na 1,5\nb 2,5\n", {"g": ["a", "b"], "y": [1.5, 2.5]}),
        ('y g\n1 "a b"\n2 "c, d"\n', {"y": [1, 2], "g": ["a b", "c, d"]}),
        ("y g\n1 O'Hara\n2 d'Arc\n", {"y": [1, 2], "g": ["O'Hara", "d'Arc"]}),
        ("Results\nx y\n1,5 2\n3,5 4\n", {"x": [1.5, 3.5], "y": [2, 4]}),
        ("My data\nx y z\n1 2 3\n4 6 5\n", {"x": [1, 4], "y": [2, 6], "z": [3, 5]}),
        ("cost\n1 234\n2 345\n", {"cost": [1234, 2345]}),
        ("dose\n5 mg\n10 mg\n", {"dose": ["5 mg", "10 mg"]}),
        ("My data\nx, y\n1, 2\n3, 4\n", {"x": [1, 3], "y": [2, 4]}),
        ("My data\nx\ty\n1\t2\n3\t4\n", {"x": [1, 3], "y": [2, 4]}),
        (
            "My data\nroom no,y\nRoom 1,2\nRoom 2,3\n",
            {"room no": ["Room 1", "Room 2"], "y": [2, 3]},
        ),
    ],
)
def test_spaces_separate_only_where_nothing_else_could(read, content, expected):
    assert read(content).to_dict("list") == expected


def test_stated_spaces_take_in_tabs(read):
    frame = read("g\th  y\na b\t\t1 \nc\td 2\t\n", separator="space")
    assert frame.to_dict("list") == {"g": ["a", "c"], "h": ["b", "d"], "y": [1, 2]}


@pytest.mark.parametrize(
    "cells",
    [
        ["4.1", "[c]", "4.8 [e]"],
        ["4.1 [p]", "[low]", "4.8 [e] [u]"],
        ["4.1", "4.2*", "4.8**", "5†"],
        ["41", ":", "48 e", ": c", "50 bp"],
        ["4.1", "4.2 (p)", "4.8(r)"],
        ["1.2p", "2.3p", "3.4"],
    ],
)
def test_numbers_among_flags_do_not_become_a_factor(read, cells):
    with pytest.raises(rp.DataError, match="'x' holds numbers, but row [23] has"):
        read("x,y\n" + "".join(f"{cell},1\n" for cell in cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["1 (low)", "2 (mid)", "3"],
        ["7 d", "14 d"],
        ["3*", "4*"],
        ["1a", "1b", "2"],
        ["1b", "2b", "3"],
        ["5th", "6th", "7"],
    ],
)
def test_levels_that_begin_with_a_number_stay_text(read, cells):
    assert read("x,y\n" + "".join(f"{cell},1\n" for cell in cells))["x"].tolist() == cells


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("words", [15_000, 60_000])
def test_a_very_long_cell_is_read(read, separator, words):
    essay = "it, or that\n" * words + "ends"
    rows = [["y", "essay"], ["1", "short"], ["2", f'"{essay}"'], ["3", "brief"]]
    frame = read("\n".join(map(separator.join, rows)))
    assert frame.to_dict("list") == {"y": [1, 2, 3], "essay": ["short", essay, "brief"]}


@pytest.mark.parametrize(
    ("command", "cell", "message"),
    [
        (["lm", "y ~ x"], "Inf", "first in row 5"),
        (["lm", "y ~ x", "--keep", "x > 1"], "Inf", "first in row 5"),
        (["lm", "y ~ x"], "1e99", "in row 5"),
        (["lm", "x ~ 1", "--weights", "y"], "-1", "in row 5"),
        (["glm", "y ~ x", "--family", "poisson"], "-1", "in row 5"),
    ],
)
def test_the_command_line_names_a_row_as_the_file_does(cli, tmp_path, command, cell, message):
    (tmp_path / "d.csv").write_text(f"A title\nx,y\n1,2\n\n2,{cell}\n3,5\n4,4\n")
    assert message in cli("fit", *command[:2], tmp_path / "d.csv", *command[2:]).err


def test_a_request_names_a_row_as_the_file_does(cli, tmp_path):
    frame = pd.DataFrame({"x": [1, 2, 3, 4], "y": [float("inf"), 2, 5, 4], "z": [2, 1, 5, 3]})
    frame.to_csv(tmp_path / "d.csv")
    frame.to_parquet(tmp_path / "d.parquet")

    def run(name, outcome):
        steps = f"  m: {{call: lm, formula: {outcome} ~ x}}\n  rows: {{call: augment, of: m}}\n"
        (tmp_path / "r.yaml").write_text(f"version: 1\ndata: {{path: {name}}}\nsteps:\n{steps}")
        return cli("run", tmp_path / "r.yaml", "--out", tmp_path / "out")

    assert "first in row 2" in run("d.csv", "y").err
    assert "first in row 1" in run("d.parquet", "y").err
    assert run("d.csv", "z").status == 0
    assert pd.read_csv(tmp_path / "out/rows.csv")["file_row"].tolist() == [2, 3, 4, 5]
