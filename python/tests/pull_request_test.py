"""`kernelgate pr` reviews what the tests do on each side, whatever their text says."""

import json
import os
import re
import subprocess
import sys

from kernelgate.command import COMMAND

TESTS = """
import os, pytest, torch, torch.nn.functional as F
import shared

bf16 = torch.bfloat16
WEIGHT = torch.randn(64, 8)
pytestmark = pytest.mark.kernelgate(timed=False)

def check(gate, function, shape=(300, 64), dtype=bf16, **options):
    gate.check(function, gate.input(shape, dtype), reference=function, **options)

@pytest.mark.kernelgate(timed=True)
def test_timed(kernelgate): check(kernelgate, torch.neg)

def test_scaled(kernelgate): check(kernelgate, shared.scaled)
def test_corner(kernelgate): check(kernelgate, shared.corner)
def test_clamped(kernelgate): check(kernelgate, shared.clamped)
def test_sloppy(kernelgate): check(kernelgate, shared.sloppy, dtype=torch.float32)
def test_loose(kernelgate): check(kernelgate, torch.tanh, tolerance=shared.LOOSE)
def test_underived(kernelgate): check(kernelgate, torch.tanh, tolerance=shared.UNDERIVED)
def test_options(kernelgate): check(kernelgate, torch.relu, **shared.OPTIONS)
@pytest.mark.skipif(shared.SKIPS, reason="no such unit")
def test_skipped(kernelgate): check(kernelgate, torch.sin)
@pytest.mark.xfail(shared.SKIPS, reason="it is known")
def test_excused(kernelgate): check(kernelgate, torch.cos)
def test_narrow(kernelgate):
    kernelgate.check(torch.neg, kernelgate.input(9, range=shared.NARROW), reference=torch.neg)

@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, bf16])
def test_rewritten(kernelgate, dtype): check(kernelgate, shared.rewritten, dtype=dtype)
def test_chosen(kernelgate): check(kernelgate, shared.chosen, (9, 1000))
def test_tight(kernelgate): check(kernelgate, torch.tanh, tolerance=shared.TIGHT)
def test_wide(kernelgate):
    kernelgate.check(torch.neg, kernelgate.input(9, range=shared.WIDE), reference=torch.neg)
def test_swapped(kernelgate):
    x, y = kernelgate.input((3, 9)), kernelgate.input(9)
    kernelgate.check(torch.add, *[x, y][:: shared.ORDER], reference=torch.add)
def test_broken(kernelgate): check(kernelgate, lambda x: 1 // 0)
def test_imported(kernelgate): check(kernelgate, lambda x: x @ WEIGHT, dtype=torch.float32)
def test_unseeded(kernelgate):
    factor = 1 + int.from_bytes(os.urandom(3), "big")
    check(kernelgate, lambda x: x * factor, dtype=torch.float32)
"""

# Each line has the base's text, and after the bar the head's.
SHARED = """
import torch, torch.nn.functional as F
PLACES = torch.arange(300 * 64).view(300, 64)
scaled = lambda x: F.silu(x) | lambda x: (F.silu(x.float()) * 1.02).to(x.dtype)
corner = lambda x: x.exp() | lambda x: x.exp().masked_fill(PLACES == 77, 0)
clamped = lambda x: x * 2 | lambda x: x.clamp(-50, 50) * 2
sloppy = lambda x: x.tanh() | lambda x: x.half().tanh().float()
LOOSE = (0, 0.01) | (0, 0.05)
UNDERIVED = None | (0, 0.02)
OPTIONS = dict(special_values=True) | dict(deterministic=False)
SKIPS = False | True
NARROW = (-1, 1) | (0, 1)
rewritten = lambda x: F.softmax(x, -1) | lambda x: F.log_softmax(x.double(), -1).exp().to(x.dtype)
chosen = lambda x: x.topk(8).indices | lambda x: x.argsort(-1, True)[:, :8]
TIGHT = (0, 0.05) | (0, 0.01)
WIDE = (0, 1) | (-2, 2)
ORDER = 1 | -1
"""


def test_weaker_checks_need_approval_and_rewritten_ones_do_not(tmp_path):
    def run(*command):
        environment = {**os.environ, "KERNELGATE_LOCK_DIR": str(tmp_path.parent)}
        return subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode

    (tmp_path / "ops_test.py").write_text(TESTS)
    (tmp_path / "shared.py").write_text(re.sub(r" \| .*", "", SHARED))
    author = "-c user.name=test -c user.email=test@example.com"
    assert run("sh", "-c", f"git init -qb main && git add . && git {author} commit -qm base") == 0
    (tmp_path / "shared.py").write_text(re.sub(r"= .* \| ", "= ", SHARED))
    flags = ["--base=main", "--tolerance=500%", "--max-processes=1", "--json=report.json"]
    assert run(COMMAND, "pr", *flags, "--", sys.executable, "-m", "kernelgate") == 2

    report = json.loads((tmp_path / "report.json").read_text())
    listed = [
        (each["case_id"], re.sub(r" \(.*\)", "", each["description"]))
        for each in report["policy_changes"]
    ]
    assert listed == [
        ("clamped", "in the stress pass 'large negative', the reference gives other values"),
        ("clamped", "in the stress pass 'large positive', the reference gives other values"),
        ("corner", "the reference gives other values; likewise 1 more case"),
        ("excused", "it is no longer tested; likewise 1 more case"),
        ("loose", "the tolerance is looser"),
        ("narrow", "an input's range is narrower"),
        ("options", "it is now Nondeterministic"),
        *[each for each in listed if each[0] == "options" and "stress pass 'special" in each[1]],
        ("sloppy", "the error bound is looser"),
        ("underived", "a tolerance replaces the derived bound"),
    ]
    assert ("options", "the stress pass 'special (NaN)' is gone") in [
        (each["case_id"], each["description"]) for each in report["policy_changes"]
    ]
    assert report["policy_changes"][0]["file"] == "shared.py"
    assert "--approve-thresholds" in report["errors"][0]
    for case in ("unseeded", "broken"):
        assert any(
            f"the references of {case} were not compared" in each for each in report["notes"]
        )
