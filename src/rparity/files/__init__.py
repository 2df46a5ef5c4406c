"""Users' data files."""

from rparity.files.load import load_data, read_data

__all__ = ["load_data", "read_data"]
