"""Tables for papers: models side by side, and results as a workbook."""
