"""What Word, Excel and pdfLaTeX cannot take. The LaTeX spellings were run through pdfLaTeX."""

import docx
import pandas as pd
import pytest

import rparity as rp


def one_row(width):
    return pd.DataFrame([["row", *range(1, width)]], columns=[f"c{at}" for at in range(width)])


def test_word_takes_63_columns(tmp_path):
    path = rp.paper_table(one_row(63)).save(tmp_path / "wide.docx")
    with pytest.raises(rp.InputError, match="64 columns, and one in Word holds 63"):
        rp.paper_table(one_row(64)).save(path)
    assert len(docx.Document(path).tables[0].columns) == 63


def test_a_sheet_takes_16384_columns(tmp_path):
    with pytest.raises(rp.InputError, match="16,385 columns, and a sheet holds 16,384"):
        rp.write_workbook(one_row(16_385), tmp_path / "wide.xlsx")


@pytest.mark.parametrize(
    ("label", "spelled"),
    [
        ("CO₂", r"CO\textsubscript{2}"),
        ("s⁻¹", r"s\textsuperscript{$-$}\textsuperscript{1}"),
        ("a ≈ b ≠ c", r"a $\approx$ b $\neq$ c"),
        ("5′ 3″", "5$'$ 3$'$$'$"),
        ("κ Ω Α", r"$\kappa$ $\Omega$ A"),
        ("x̄ β̂", r"$\bar{\mbox{x}}$ $\hat{\mbox{$\beta$}}$"),
        ("Stage Ⅳ, 1⅓ ℃", r"Stage IV, 1\,1/3 °C"),
        ("cafe\u0301\u200b µg", "café µg"),
        ("＄1 ＆ ＼x", r"\$1 \& \textbackslash{}x"),
    ],
)
def test_latex_spells_what_pdflatex_cannot_read(label, spelled):
    latex = rp.paper_table(pd.DataFrame({"name": [label], "n": [1]}), title=label).to_latex()
    assert f"\\caption{{{spelled}}}" in latex
    assert f"\n{spelled} & " in latex
