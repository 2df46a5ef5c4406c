"""Pages, plots and tables for papers, made from finished tables. No statistic is computed here."""

from rparity.report.runs import render_run, run_files

__all__ = ["render_run", "run_files"]
