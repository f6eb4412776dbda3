"""The tier that each test runs on."""

import os
from fnmatch import fnmatch
from pathlib import Path
from unittest.mock import patch

import pytest

from hannan.compiling import tier

# Keep the tests' compiled code out of the user's own cache.
os.environ.setdefault("HANNAN_CACHE", str(Path(__file__).parent / ".hannan_cache"))

# Tests are compiled, except those that try many compositions of parts on little data. The first
# match counts. "auto" can change tier within a test, so it suits none that compares last bits.
# tests/test_tiers.py compiles the parts that these leave out.
TIERS = {
    "*nyse*": "auto",
    "*test_switching_finds_planted_changes": "auto",
    "tests/test_guarantees.py*": "auto",
    "tests/test_best_points.py*": "python",
    "tests/test_density.py*": "python",
    "tests/test_explain.py*": "python",
    "tests/test_integrations.py::*ensemble*": "python",
    "tests/test_integrations.py::test_a_member*": "python",
    "tests/test_learn_inputs.py*": "python",
    "tests/test_ons.py*": "python",
    "tests/test_play.py*": "python",
    "tests/test_pmf.py*": "python",
    "tests/test_timing.py*": "python",
    "src/*": "python",
    "*": "compiled",
}


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """`HANNAN_TIER=compiled pytest` overrides the table."""
    usual = next(name for pattern, name in TIERS.items() if fnmatch(item.nodeid, pattern))
    name = os.environ.get("HANNAN_TIER") or usual
    with tier(name), patch.dict(os.environ, HANNAN_TIER=name):  # for commands that it starts
        return (yield)
