"""Pages, plots and tables for papers, made from finished tables. No statistic is computed here."""

from rparity.report.page import render_run, report
from rparity.report.paper.workbook import run_workbook

__all__ = ["render_run", "report", "run_workbook"]
