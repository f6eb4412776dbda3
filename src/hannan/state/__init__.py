"""Saving and resuming. docs/state.md describes the behaviour, docs/architecture.md the file."""
