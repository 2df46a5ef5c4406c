"""Users' data files."""

from rparity.files.load import FILE_ROW, load_data, read_data

__all__ = ["FILE_ROW", "load_data", "read_data"]
