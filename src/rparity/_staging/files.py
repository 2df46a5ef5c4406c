from rparity.files import read_data

__all__ = ["read_data"]

GLOSSARY: dict[str, str] = {}
