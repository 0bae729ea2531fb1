"""A gate's later processes are forks of a server that has imported PyTorch."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

CASES = """
import importlib.util, json, os, pathlib, signal, sys, time

PRELOADED = "torch" in sys.modules
importlib.util.find_spec("triton")
os.environ["SETTING"] = "the project's"
sys.path.insert(0, "vendored")
sys.path.append(pathlib.Path("ignored"))
import numpy, torch, triton

with open("drawn", "a") as file:
    print(torch.rand((), dtype=torch.float64).item(), numpy.random.rand(), file=file)

def test_negate(kernelgate):
    with open("seen", "w") as file:
        json.dump([PRELOADED, triton.SETTING, os.getpid(), os.getppid()], file)
    kernelgate.check(torch.neg, kernelgate.input(9), reference=torch.neg)

def test_wrong(kernelgate):
    kernelgate.check(torch.abs, kernelgate.input(9), reference=torch.neg)

def test_killed(kernelgate):
    os.kill(os.getpid(), signal.SIGUSR1)

def test_stuck(kernelgate):
    os.symlink(str(os.getpid()), "stuck")
    time.sleep(600)
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "cases_test.py").write_text(CASES)
    (tmp_path / "vendored").mkdir()
    (tmp_path / "vendored/triton.py").write_text(
        "import os\nSETTING = os.environ.get('SETTING')\n__version__ = '0'"
    )
    # It is too long for a socket's address.
    shared = tmp_path / ("shared" * 20)
    shared.mkdir()
    folders = {"KERNELGATE_LOCK_DIR": str(tmp_path), "KERNELGATE_SHARED_FOLDER": str(shared)}
    environment = {**os.environ, **folders}

    def start(*flags, **variables):
        command = [sys.executable, "-m", "kernelgate", "cases_test.py", *flags]
        return subprocess.Popen(
            command, cwd=tmp_path, env=environment | variables, stderr=subprocess.PIPE
        )

    yield start
    shared.rename(tmp_path / "gone")


def finish(process):
    log = process.communicate(timeout=300)[1].decode()
    return process.returncode, log


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_few_forks_stand_in_for_processes_and_end_with_them(start, tmp_path):
    def measure(**variables):
        assert finish(start("--measure=results.json", "--op=negate", **variables))[0] == 0
        assert json.loads((tmp_path / "results.json").read_text())["cases"][0]["samples_ns"]
        return json.loads((tmp_path / "seen").read_text())

    assert finish(start("--plan=plan.json"))[0] == 0
    preloaded, setting, _, server = measure()
    assert (preloaded, setting) == (True, "the project's")
    code, log = finish(start("--measure=results.json", "--op=wrong"))
    assert code == 1
    assert "checked elements of result are wrong" in log
    assert finish(start("--measure=results.json", "--op=killed"))[0] == -signal.SIGUSR1
    assert len(set((tmp_path / "drawn").read_text().split())) == 8
    wait_until(lambda: not is_running(server))

    assert measure()[:2] == [False, "the project's"]
    preloaded, _, _, server = measure()
    assert preloaded
    # A process that is started in another way gets a server of its own, in place of that one.
    assert not measure(OTHER="1")[0]
    wait_until(lambda: not is_running(server))
    with start("--measure=results.json", "--op=stuck", OTHER="1") as process:
        wait_until((tmp_path / "stuck").is_symlink)
        process.kill()
    wait_until(lambda: not is_running(os.readlink(tmp_path / "stuck")))
