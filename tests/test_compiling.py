"""The disk cache, and what compiled code may rely on."""

import os
import subprocess
import sys
import time
from typing import NamedTuple

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import command

import hannan
from hannan.compiling import cache, exp

SCRIPT = """if True:
    import hannan
    print(hannan.Combiner("uniform").predict([1, 3]))
"""


def start(folder, before=""):
    env = os.environ | {"HANNAN_CACHE": str(folder), "HANNAN_TIER": "compiled"}
    line = [sys.executable, "-c", f"{before}\n{SCRIPT}"]
    return subprocess.Popen(line, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_two_processes_may_start_at_once_and_damaged_files_are_replaced(tmp_path):
    for process in [start(tmp_path), start(tmp_path)]:
        assert process.communicate()[0] == b"2.0\n"
    files = list(tmp_path.glob("*/*"))
    assert len(files) == 2
    for file in files:
        file.write_bytes(file.read_bytes()[:100])
    assert start(tmp_path).communicate()[0] == b"2.0\n"
    assert all(file.stat().st_size > 100 for file in files)


def test_it_runs_with_nowhere_to_write(tmp_path):
    (tmp_path / "a file").touch()
    assert start(tmp_path / "a file" / "cache").communicate()[0] == b"2.0\n"


@pytest.mark.parametrize("missing", ["_reduce", "_rebuild"])
def test_with_other_internals_it_says_so_and_does_without_the_disk(tmp_path, missing):
    if missing == "_rebuild":
        start(tmp_path).communicate()
    change = f"from numba.core.compiler import CompileResult; del CompileResult.{missing}"
    printed, said = start(tmp_path, change).communicate()
    assert printed == b"2.0\n"
    assert said.count(b"cannot keep compiled code on disk") == 1


def test_old_folders_are_pruned_and_nothing_else_is(tmp_path):
    def folder(name, file, days):
        (tmp_path / name).mkdir()
        (tmp_path / name / file).touch()
        os.utime(tmp_path / name, (time.time() - days * 86400,) * 2)
        return name

    recent = [folder(f"{day:016x}", "hannan.code", day) for day in range(1, 4)]
    others = folder("a" * 16, "thesis.tex", 400), folder("photos", "hannan.jpg", 400)
    folder("b" * 16, "hannan.code", 31)
    cache._write(tmp_path / ("c" * 16) / "hannan.code", b"")
    assert {each.name for each in tmp_path.iterdir()} == {*recent, *others, "c" * 16}
    recent += [folder(f"{day:016x}", "hannan.code", day) for day in range(4, 20)]
    cache._write(tmp_path / ("c" * 16) / "hannan.code", b"")
    assert {each.name for each in tmp_path.iterdir()} == {*recent[:9], *others, "c" * 16}


def test_after_the_compile_command_a_small_job_finds_all_its_code_on_disk(tmp_path):
    env = os.environ | {"HANNAN_CACHE": str(tmp_path / "cache"), "HANNAN_TIER": "auto"}
    assert command("compile", "--rule", "uniform", env=env).returncode == 0
    (tmp_path / "in.csv").write_text("y,a,b\n1,2.5,3\n2,1.5,4\n3,3.5,1\n")
    script = """if True:
        from hannan.cli import main
        from hannan.compiling import tiers
        tiers.interpret = None
        main()
    """
    line = [sys.executable, "-c", script, "combine", "in.csv", "--target=y", "--rule=uniform"]
    done = subprocess.run(line, env=env, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_compiled_exponential_is_accurate():
    powers = np.append(np.random.default_rng(0).uniform(-699, 699, 1000), [0, -1e-20, -np.inf])
    compiled = numba.njit(lambda power: exp(power))
    assert_allclose([compiled(power) for power in powers], np.exp(powers), rtol=1e-13)


class Reading(NamedTuple):
    value: float


def test_our_methods_do_not_hide_the_fields_of_other_named_tuples():
    hannan.Combiner("uniform")
    assert numba.njit(lambda reading: reading.value + 1)(Reading(2.0)) == 3
