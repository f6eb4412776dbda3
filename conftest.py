"""Each test runs on one tier throughout, since the tiers may differ in the last bits."""

import os
from pathlib import Path
from unittest.mock import patch

import pytest

from hannan.compiling import tier

# Keep the tests' compiled code out of the user's own cache.
os.environ.setdefault("HANNAN_CACHE", str(Path(__file__).parent / ".hannan_cache"))

# These try many compositions of parts on little data. tests/test_tiers.py compiles each part.
UNCOMPILED = [
    "src/",
]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """`HANNAN_TIER=compiled pytest` compiles for every test."""
    is_light = any(map(item.nodeid.startswith, UNCOMPILED))
    name = os.environ.get("HANNAN_TIER") or ("python" if is_light else "compiled")
    with tier(name), patch.dict(os.environ, HANNAN_TIER=name):
        return (yield)
