"""Text files and workbooks as people save them."""

import bz2
import csv
import datetime
import gzip
import io
import lzma
from contextlib import nullcontext

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import rparity as rp
from rparity.files.decoding import decode
from rparity.files.numbers import to_number

CLEAN = pd.DataFrame(
    {
        "spend": [1741.91, 2075.5, 587.75, 1000.0],
        "wait": [-0.4, np.nan, 2.5, 1.125],
        "visits": [2177, 5, 0, 31],
        "branch": ["Old Station", "None", "Riverside", "None"],
    }
)
PLAIN = CLEAN.to_csv(index=False, lineterminator="\n")
EUROPEAN = CLEAN.to_csv(index=False, lineterminator="\n", sep=";", decimal=",")
ROWS = [list(CLEAN), *CLEAN.astype(object).where(CLEAN.notna(), None).to_numpy().tolist()]
NOTES = [["Note", "Text"], [1, "In euros"], [2, "By the till"], ["Source", "The owner"]]


@pytest.fixture
def read(tmp_path):
    def reading(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return rp.read_data(path, **options)

    return reading


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    change(book)
    book.save(content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "plain": PLAIN,
    "european": EUROPEAN,
    "tabs": PLAIN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "all quoted": CLEAN.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "byte-order mark": PLAIN.encode("utf-8-sig"),
    "unicode text": PLAIN.replace(",", "\t").encode("utf-16"),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "spaces": PLAIN.replace(",", " ,\xa0"),
    "empty rows": "\n" + EUROPEAN.replace("\n", "\n;;;\n \n"),
    "empty columns": "".join(f",{line.replace(',', ',,')},\n" for line in PLAIN.splitlines()),
    "title": "Visits, by branch\n\n" + EUROPEAN,
    "padded title": "Report;;;\n;;;\n" + EUROPEAN,
    "long title": "A line about the data\n" * 20 + PLAIN,
    "captions": "Exported:,2024-01-31\nBy:,the till\n" + PLAIN,
    "group names": "money,behaviour,,place\n" + PLAIN,
    "separator line": "sep=;\n" + EUROPEAN,
    "thousands commas": PLAIN.replace("1741.91", '"1,741.91"'),
    "thousands points": EUROPEAN.replace("1741", "1.741"),
    "gzip": gzip.compress(PLAIN.encode()),
    "bzip2": bz2.compress(EUROPEAN.encode()),
    "xz": lzma.compress(PLAIN.encode("utf-16")),
    "empty row under the header": PLAIN.replace("\n", "\n\n", 1),
    "thousands spaces": EUROPEAN.replace("1741", "1\xa0741").replace("2177", "2\u202f177"),
    "typography": PLAIN.replace("-0.4", "−0.4").replace("31", "３１").replace("2.5", "25E-1"),
    "money": PLAIN.replace("1741.91", "$1741.91").replace("587.75", "587.75 $"),
    "roubles": EUROPEAN.replace("1741,91", "1 741,91 р.").replace("587,75", "587,75 руб."),
    "percentages": PLAIN.replace("-0.4", "-40%").replace("2.5", "250%").replace("1.125", "112.5%"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_text_file_reads_as_the_clean_one(read, name):
    assert_frame_equal(read(SAVED[name]), CLEAN, check_exact=True)


def as_text(rows):
    return [[None if c is None else str(c).replace(".", ",") for c in row] for row in rows]


@pytest.mark.parametrize(
    "sheets",
    [
        {"data": ROWS},
        {"data": [["Report"], [], *([None, *row] for row in ROWS)]},
        {"notes": [["Collected in May"], ["by the till"], ["in euros"]], "data": ROWS},
        {"data": as_text(ROWS)},
        {"data": ROWS[:3] + as_text(ROWS[3:])},
    ],
    ids=["plain", "offset", "later sheet", "numbers as text", "some as text"],
)
def test_a_workbook_reads_as_the_clean_file(read, sheets):
    assert_frame_equal(read(workbook(**sheets), "data.XLSX"), CLEAN, check_exact=True)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *((e, ("y", "пол", "м", "ж")) for e in ("utf-8", "cp1251", "utf-16")),
        *((e, ("ВЕС", "ПОЛ", "МУЖ", "ЖЕН")) for e in ("utf-8", "cp1251")),
        *((e, ("Größe", "Stadt", "Zürich", "Genève")) for e in ("utf-8", "cp1252")),
        ("cp1251", ("пол", "y", "м", "ж")),
        ("cp1252", ("y", "by", "Århus", "Køge")),
        ("utf-8", ("BMI", "page", "<meta charset=cp1252>", "é")),
        ("utf-8", ("µg", "m²", "°C", "à")),
        ("utf-8", ("é", "ü", "é", "à")),
        ("utf-8", ("y", "answer", "✅", "❌")),
    ],
)
def test_encodings(read, encoding, words):
    content = "{};{}\r\n1,5;{}\r\n2;{}\r\n".format(*words).encode(encoding)
    word = next(word for word in words if not word.isascii())
    guess = pytest.warns(rp.RWarning, match=f"{encoding[2:]}, a guess, with '{word}'.*`encoding`")
    with nullcontext() if encoding.startswith("utf") else guess:
        frame = read(content)
    assert_frame_equal(read(content, encoding=encoding), frame)
    assert frame.to_dict("list") == {words[0]: [1.5, 2], words[1]: list(words[2:])}


@given(st.text(st.characters(codec="utf-8"), min_size=1))
def test_valid_utf8_is_never_read_as_anything_else(cell):
    assert decode(f"x;y\n1;{cell}".encode(), None, []) == f"x;y\n1;{cell}"


def test_another_encoding_is_asked_for_and_can_be_stated(read):
    content = "y;город\n1;ШЭ\n2;Бор\n".encode("cp866")
    with pytest.warns(rp.RWarning, match="`encoding`"):
        read(content)
    assert read(content, encoding="cp866")["город"].tolist() == ["ШЭ", "Бор"]


def test_commas_in_names_and_numbers_do_not_separate(read):
    frame = read("weight, kg;height, cm\n70,5;180,2\n60,1;170,9\n")
    assert frame.to_dict("list") == {"weight, kg": [70.5, 60.1], "height, cm": [180.2, 170.9]}
    assert list(read("y,tags\n1,a;b\n2,c;d\n")) == ["y", "tags"]


def test_an_ambiguous_number_is_settled_by_the_file_or_by_the_user(read):
    with pytest.raises(rp.DataError, match="'1.234' in row 2.*State `decimal`"):
        read("x;y\n1.234;1\n950;2\n")
    for content, options, first in [
        ("x;y\n1.234;1\n950;2\n", {"decimal": ","}, 1234),
        ("x;y\n1.234;1\n950;2\n", {"decimal": "."}, 1.234),
        ("x,y\n1.234,1\n950,2\n", {}, 1.234),
    ]:
        assert read(content, **options)["x"].tolist() == [first, 950]


@given(st.floats(allow_nan=False), st.integers(0, 6))
def test_numbers_keep_every_digit_under_either_mark(value, places):
    european = str.maketrans(".,", ",.")
    assert to_number(repr(value), ".") == to_number(repr(value).translate(european), ",") == value
    grouped = f"{value:,.{places}f}"
    assert to_number(grouped, ".") == to_number(grouped.translate(european), ",")
    assert to_number(grouped, ".") == float(f"{value:.{places}f}")


@pytest.mark.parametrize("stray", ["#DIV/0!", "#ДЕЛ/0!", "n/a", "-", "about 3", "(2.5)", "2²"])
def test_a_stray_cell_is_named_by_its_row_in_the_file(read, stray):
    rows = [["Title"], [], *(list(row) for row in ROWS)]
    rows[5][1] = stray
    text = "\n".join(",".join("" if c is None else str(c) for c in row) for row in rows)
    for content, name in [(text, "d.csv"), (workbook(data=rows), "d.xlsx")]:
        with pytest.raises(rp.DataError) as refusal:
            read(content, name)
        assert f"'wait' holds numbers, but row 6 has {stray!r}" in str(refusal.value)
        assert read(content, name, missing=[stray])["wait"].count() == 2
        assert read(content, name, text=["WAIT"])["wait"][2] == stray
        assert_frame_equal(read(content, name, select=["visits"]), CLEAN[["visits"]])


@pytest.mark.parametrize(
    "cells",
    [
        [".", ".", "4"],
        ["<0.5", "<0.5", ">9", "2"],
        ["01.май", "02.июл", "13.5"],
        ["1", "oops"],
        ["n/a"] * 5 + ["1", "2"],
        ["(1)", "(2)", "(3)", "4"],
        ["a", "b", "#REF!"],
    ],
)
def test_many_strays_do_not_make_a_factor_either(read, cells):
    with pytest.raises(rp.DataError, match="Column 'x'"):
        read("x,y\n" + "".join(f"{cell},1\n" for cell in cells))


def test_what_is_missing(read):
    content = "g,x,b\nNone,1,TRUE\nnull,NaN,\n,NA,ложь\nNA, ,true\nN/A,2,NA\n"
    frame = read(content)
    assert frame["g"].fillna("?").tolist() == ["None", "null", "?", "?", "N/A"]
    assert frame["x"].isna().tolist() == [False, True, True, True, False]
    assert frame["b"].tolist() == [True, pd.NA, False, True, pd.NA]
    declared = read(content, levels={"g": ["NA", "None", "null", "N/A"]})
    assert declared["g"].cat.codes.tolist() == [1, 2, -1, 0, 3]


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d %b %Y"]
)
def test_dates(read, form):
    days = [datetime.date(2024, 1, 31), datetime.date(2024, 2, 1)]
    assert read(f"d,y\n{days[0]:{form}},1\n{days[1]:{form}},2\n")["d"].tolist() == days


def test_a_workbooks_dates_times_and_merged_labels(read):
    day, moment = datetime.datetime(2024, 2, 1), datetime.datetime(2024, 2, 1, 9, 30)
    rows = [["g", "day", "at"], ["a", day, moment], [None, None, day], ["b", day, day]]
    frame = read(workbook(lambda book: book["s"].merge_cells("A2:A3"), s=rows), "d.xlsx")
    assert frame["g"].tolist() == ["a", "a", "b"]
    assert frame["day"].dropna().tolist() == [day.date()] * 2
    assert frame["at"].tolist() == [moment, day, day]


def test_row_names_become_the_index_and_long_identifiers_stay_apart(read):
    frame = read('"",id,y\nMazda,12345678901234567890,1\nFiat,12345678901234567891,2\n')
    assert frame.index.tolist() == ["Mazda", "Fiat"]
    assert frame["id"].tolist() == ["12345678901234567890", "12345678901234567891"]


def test_a_header_may_leave_columns_unnamed_or_name_them_by_years(read):
    assert read(",x\n0,1.5\n1,2\n").to_dict("list") == {"x": [1.5, 2]}
    assert list(read("Place;Sales;\ntown;2020;2021\na;1;2\nb;3;4\n")) == ["town", "2020", "2021"]
    for content in (";;g;h\n1;x;a;1\n2;y;b;2\n", "g;;h\na;x;c\nb;y;c\n"):
        with pytest.warns(rp.RWarning, match="Column 2 has no name"):
            frame = read(content)
        assert (list(frame), frame["g"].tolist()) == (["g", "h"], ["a", "b"])


def test_subtotals_are_pointed_out_but_not_a_level_that_sounds_like_one(read):
    content = "g;y\na;1\na;2\na Итог;3\nb;4\nb;5\nb Итог;9\nc;1\n"
    with pytest.warns(rp.RWarning, match="subtotals.*: 4, 7"):
        assert len(read(content)) == 7
    assert len(read("g;y\npartial;1\npartial;2\ntotal;5\ntotal;8\n")) == 4
    assert len(read("g;y\nвысшее;1\nсреднее;3\nсреднее;2\n")) == 3


def test_levels_that_differ_by_case_are_pointed_out_and_can_be_made_one(read):
    content = "g;gene\nЦентр;Aa\nцентр;aa\nВокзал;AA\n"
    with pytest.warns(rp.RWarning, match="'центр' in row 3, a level beside 'Центр'"):
        read(content)
    assert read(content, levels={"g": ["Центр", "Вокзал"]})["g"].cat.codes.tolist() == [0, 0, 1]


@pytest.mark.parametrize("slip", ["Old Town.", "Ｏｌｄ Ｔｏｗｎ", "Old  Town", "**Old Town**"])
def test_a_level_that_is_a_slip_for_another_is_pointed_out(read, slip):
    content = f"g;blood\nOld Town;AB+\n{slip};AB-\n"
    with pytest.warns(rp.RWarning, match="in row 3, a level beside 'Old Town'"):
        read(content)
    assert read(content, levels={"g": {"Old Town": "old", slip: "old"}})["g"].nunique() == 1


def test_sheets(read):
    content = workbook(first=ROWS, Second=ROWS[:4], **{"2024": ROWS[:3]})
    with pytest.warns(rp.RWarning, match="'first' was read, not 'Second', '2024'"):
        assert len(read(content, "d.xlsx")) == 4
    assert [len(read(content, "d.xlsx", sheet=s)) for s in ("second", 2, 2024)] == [3, 3, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (PLAIN + "\nSource: the till\n", "Row 7 was left out as a remark"),
        (PLAIN + "Total,3.225,2213,\n", "Row 6 was left out: 'Total' summarizes"),
        (PLAIN + "Общий итог,,2213,\n", "'Общий итог' summarizes"),
        (PLAIN + "Mean,1.075,553.25,\nSD,1.45,1082.6,\n", "'(Mean|SD)' summarizes"),
        (PLAIN + "5405.16,3.225,2213,\n", "Row 6 was left out: each of its numbers adds up"),
        (PLAIN.replace("\n", ",\n").replace("Station,", "Station,check"), "Column 5 has no name"),
    ],
)
def test_what_is_not_part_of_the_table_is_left_out_with_a_warning(read, content, message):
    with pytest.warns(rp.RWarning, match=message):
        assert_frame_equal(read(content), CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("g,y\na,1\nb,2\nMean,9\n", "Row 4 begins with 'Mean' and was read as data"),
        ("a;1,5;2\nb;3,5;4\nc;2;1\na;1;1\n", "Row 1 was taken for the column names"),
        ("a,b,c,d\n1,2,3,4\n5,2,7,1\n6,7,2,1\n", "Row 2 .* looks like a heading: '1', '2'"),
        ("x;y\n1.234;1,5\n2.987;2\n3.001;1\n", "'1.234' in row 2.* suggest 1234"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "fewer cells than the header.*: 3"),
        ("x;y\n1,5;1.5\n2,5;2\n3,5;3\n", "'y' was read with a decimal point"),
        ("visit_date,y\n45296,1\n45301,2\n45306,3\n", "looks like a spreadsheet's dates"),
        ("x y\na b\nc d\ne f\n", "one column 'x y'.*`separator`"),
    ],
)
def test_a_doubtful_reading_warns(read, content, message):
    with pytest.warns(rp.RWarning, match=message):
        assert len(read(content)) == 3


def test_the_layout_can_be_stated(read):
    content = "a b c\nx  y  z\nkg m s\n1  2  3\n"
    frame = read(content, separator="space", header_row=2, skip_rows=[3], select=["Z", "x"])
    assert frame.to_dict("list") == {"Z": [3], "x": [1]}


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        ("", "d.csv", {}, "empty"),
        (" \n,,\n", "d.csv", {}, "empty"),
        ("x,y\n", "d.csv", {}, "no data below"),
        ("1,2\n3,4\n", "d.csv", {}, "not column names"),
        ("x,y\n1,2\n3,4,5\n6,7\n", "d.csv", {}, "Row 3 has 3 cells"),
        ("x,y\n1,\n3,5,\n6,7\n", "d.csv", {}, "Row 3 has 3 cells"),
        ("g y\nNew York 1\nRome 2\nOslo 3\n", "d.txt", {}, "Row 2 has 3 cells.*`separator`"),
        ("x,y\na,1,2\nb,3,4\n", "d.csv", {}, "header in row 1 has 2"),
        ('x,y\n1,"a\n2,b\n3,c\n', "d.csv", {}, "Row 2 has a quotation mark"),
        ("x,y\nkg,m\n1,2\n3,4\n", "d.csv", {}, "row 2 has 'kg'.*skip_rows"),
        ("x;y\n1,5;1\n2.5;2\n3,5;3\n", "d.csv", {}, "'2.5' in row 3.*is a comma"),
        ("x,y\n5%,1\n7,2\n", "d.csv", {}, "mixes units: '7' in row 3 and '5%' in row 2"),
        ("x,y\n$5,1\n7 €,2\n", "d.csv", {}, "mixes units"),
        (EUROPEAN, "d.csv", {"decimal": "."}, "'1741,91' in row 2.*is a point"),
        ("d,y\n01/02/2024,1\n03/02/2024,2\n", "d.csv", {}, "either way round"),
        ("d,y\n2024-02-30,1\n2024-02-01,2\n", "d.csv", {}, "holds dates, but row 2"),
        (PLAIN, "d.csv", {"header_row": 9}, "past the end"),
        (PLAIN, "d.csv", {"skip_rows": [9]}, "only 5 rows"),
        (PLAIN, "d.csv", {"sheet": 1}, "`sheet` does not apply"),
        (PLAIN, "d.csv", {"encoding": "klingon"}, "`encoding` is 'klingon'"),
        (PLAIN, "d.csv", {"separator": ";;"}, "one character"),
        (PLAIN, "d.csv", {"select": ["spent"]}, "Did you mean 'spend'"),
        (PLAIN, "d.csv", {"select": []}, "`select` is empty"),
        ("x\ty\nа\t1\n".encode("utf-16-le"), "d.csv", {}, "`encoding` is 'utf-16-le'"),
        ("x,y\n" + "1,2\n" * 700 + '1,"a\n', "d.csv", {}, "Row 702 has a quotation mark"),
        (PLAIN, "d.por", {}, "as .sav"),
        (PLAIN, "d.xls", {}, "not a workbook"),
        (PLAIN, "d.xlsx", {}, "not a workbook"),
        (PLAIN, "d.parquet", {}, "not a Parquet file"),
        (PLAIN, "d.sav", {}, "damaged"),
        (PLAIN, "d.rds", {}, "damaged"),
        (PLAIN, "d.rda", {}, "not written by save"),
        (workbook(Notes=NOTES, Data=ROWS), "d.xlsx", {}, "'Notes' was read, not 'Data'.*`sheet`"),
        (workbook(s=ROWS), "d.csv", {}, "not text but a workbook"),
        (workbook(data=ROWS), "d.xlsx", {"sheet": "date"}, "Did you mean 'data'"),
        (workbook(s=[]), "d.xlsx", {}, "is empty"),
        (workbook(s=[["x", "y"], [1, "=A2*2"]]), "d.xlsx", {}, "B2 .* never computed"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) or "\n" in value else None,
)
def test_a_refusal_names_the_file_and_the_cause(read, content, name, options, message):
    with pytest.raises(rp.InputError, match=f"{name}: .*{message}"):
        read(content, name, **options)
