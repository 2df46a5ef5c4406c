"""The proof of every repair. docs/development.md says how to write one."""
