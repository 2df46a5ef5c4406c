__all__: list[str] = []

GLOSSARY: dict[str, str] = {}
