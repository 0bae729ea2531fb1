"""Test files as a measuring program, in processes of their own."""

import json
import os
import re
import subprocess
import sys
from unittest import mock

import pytest

from kernelgate import plugin

CASES = """
import enum, os, random, time
import pytest, torch

Layout = enum.Enum("Layout", "ROWS")

def negate(gate, op=torch.neg):
    gate.check(op, gate.input(64), reference=torch.neg)

@pytest.mark.parametrize("shape,causal", [((2, 3), True)])
@pytest.mark.parametrize("dtype,layout,function,text", [(torch.half, Layout.ROWS, abs, "a b")])
def test_named(kernelgate, dtype, layout, function, text, causal, shape):
    negate(kernelgate)

@pytest.mark.kernelgate(op="renamed", hot=True)
@pytest.mark.parametrize("thing", [pytest.param(object(), id="own")])
def test_marked(kernelgate, thing):
    negate(kernelgate)

@pytest.mark.kernelgate(timed=False)
def test_untimed(kernelgate):
    os.abort()

def test_without_the_fixture():
    os.abort()

@pytest.fixture
def drawn():
    return random.random()

class TestOutcome:
    def test_wrong(self, kernelgate):
        negate(kernelgate, torch.abs)

    def test_asserts_later(self, kernelgate):
        negate(kernelgate)
        assert False, "afterwards"

    def test_raises(self, kernelgate):
        negate(kernelgate, lambda x: 1 // 0)

    def test_catches(self, kernelgate):
        with pytest.raises(AssertionError):
            negate(kernelgate, torch.abs)

    def test_seeded(self, drawn, kernelgate):
        assert drawn != random.random(), "seeded alike"

    def test_checks_nothing(self, kernelgate):
        pass

    @pytest.mark.skip(reason="no such unit")
    def test_skipped(self, kernelgate):
        pass

def test_stuck(kernelgate):
    calls = iter([0])
    negate(kernelgate, lambda x: time.sleep(next(calls, 600)) or -x)

def test_unreached(kernelgate):
    negate(kernelgate)
"""


def run(folder, *arguments, **variables):
    return subprocess.run(
        [sys.executable, "-m", "kernelgate", *arguments],
        cwd=folder,
        # This process may still hold the usual lock, from a case that it has measured.
        env={**os.environ, "KERNELGATE_LOCK_DIR": str(folder), **variables},
        text=True,
        capture_output=True,
        check=False,
        timeout=300,
    )


@pytest.fixture
def project(tmp_path):
    (tmp_path / "cases_test.py").write_text(CASES)
    (tmp_path / "pytest.ini").write_text(
        "[pytest]\naddopts = -x --junitxml=junit.xml\nfilterwarnings = error\n"
    )
    return tmp_path


def test_the_plan_names_the_timed_cases(project):
    assert run(project, "cases_test.py", "--plan=plan.json").returncode == 0
    plan = json.loads((project / "plan.json").read_text())
    assert plan["origin"] == "PYTEST"
    (device,) = plan["devices"]
    assert device["environment"]["device"]["backend"] == "cpu"
    assert device["environment"]["compiler"].startswith("PyTorch ")
    ids = {op["name"]: op["case_ids"] for op in device["ops"]}
    assert ids["named"] == ["named/f16/ROWS/abs/a_b/causalTrue_shape2x3"]
    assert ids["renamed"] == ["renamed/own/hot"]
    assert not {"untimed", "without_the_fixture"} & set(ids)
    assert not (project / "junit.xml").exists()


def test_each_outcome_is_recorded_and_a_wrong_result_decides(project):
    process = run(project, "--measure=results.json", "--case=Outcome*", "--case=renamed/*")
    assert process.returncode == 1
    results = json.loads((project / "results.json").read_text())
    assert results["complete"]
    assert results["origin"] == "PYTEST"
    cases = {case["id"]: case for case in results["cases"]}
    assert [name for name, case in cases.items() if "samples_ns" in case] == ["renamed/own/hot"]
    for name, status, message in [
        ("wrong", "WRONG", "checked elements of result are wrong"),
        ("asserts_later", "WRONG", "afterwards"),
        ("raises", "ERROR", "ZeroDivisionError"),
        ("catches", "ERROR", "caught a failure of check()"),
        ("seeded", "WRONG", "seeded alike"),
        ("checks_nothing", "ERROR", "never calls its check()"),
        ("skipped", "UNSUPPORTED", "no such unit"),
    ]:
        assert cases["Outcome_" + name]["status"] == status
        assert message in cases["Outcome_" + name]["message"]


def test_the_ops_of_a_skipped_file_do_not_vanish(project):
    (project / "skipped_test.py").write_text(
        "import pytest\npytest.importorskip('absent')\ndef test_plain(): pass\n"
        "class TestGone:\n def test_a(self, kernelgate): pass\n"
        "@pytest.mark.kernelgate(op='Gone_b')\ndef test_b(kernelgate): pass\n"
    )
    assert run(project, "--measure=results.json", "--op=Gone_a", "--op=Gone_b").returncode == 0
    results = json.loads((project / "results.json").read_text())
    assert results["whole_ops"] == ["Gone_a", "Gone_b"]
    assert [case["status"] for case in results["cases"]] == ["UNSUPPORTED"] * 2
    assert "could not import 'absent'" in results["cases"][0]["message"]


def test_a_hang_ends_the_process_and_names_its_case(project):
    flags = ["--op=stuck", "--op=unreached", "--pytest-flag=--kernelgate-timeout=1"]
    process = run(project, "--measure=results.json", *flags)
    assert process.returncode == 2
    assert "stuck: the kernel hangs" in process.stderr
    results = json.loads((project / "results.json").read_text())
    assert "complete" not in results
    assert [case.get("status", "NOT_RUN") for case in results["cases"]] == ["ERROR", "NOT_RUN"]


@pytest.mark.parametrize(
    "text,flags,message",
    [
        ("import absent", [], "No module named 'absent'"),
        ("import layer", [], "import layer from"),
        ("import sys; sys.path[:0] = [VENV]; import layer", [], "site-packages/layer.py, which"),
        ("def test_stuck(kernelgate): pass", [], "are both the case stuck"),
        ("", ["-k", "named"], "unknown argument -k"),
        ("", ["--device=sm_90-h100"], "wrong device: sm_90-h100 was asked for"),
    ],
)
def test_no_plan_is_made_of_the_wrong_things(project, tmp_path_factory, text, flags, message):
    venv = project / ".venv/site-packages"
    venv.mkdir(parents=True)
    (venv / "layer.py").write_text("version = 'an old install'")
    (project / "other_test.py").write_text(text.replace("VENV", repr(str(venv))))
    (project / "src").mkdir()
    (project / "src/layer.py").write_text("version = 'this tree'")
    installed = tmp_path_factory.mktemp("installed")
    (installed / "layer.py").write_text("version = 'another tree'")
    path = os.pathsep.join([str(installed), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    process = run(project, "--plan=plan.json", *flags, PYTHONPATH=path)
    assert process.returncode == 2
    assert message in process.stderr
    assert process.stderr.startswith("kernelgate:")
    assert not (project / "plan.json").exists()


@pytest.mark.parametrize(
    "text,message",
    [
        ("import absent", "No module named 'absent'"),
        ("import os; os._exit(3)", "Python ended while it collected the tests|exited with 3"),
    ],
)
def test_a_gate_ends_if_the_tests_cannot_be_collected(tmp_path, text, message):
    (tmp_path / "broken_test.py").write_text(text)
    (tmp_path / "thresholds").mkdir()
    process = run(tmp_path, "broken_test.py")
    assert process.returncode == 2
    assert re.search(message, process.stderr)


def test_a_test_that_no_gate_would_find_fails(tmp_path):
    (tmp_path / "late_test.py").write_text(
        "def test(request): request.getfixturevalue('kernelgate')"
    )
    process = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=tmp_path, text=True, capture_output=True, check=False
    )
    assert process.returncode == 1
    assert "a gate would not find this test" in process.stdout


def test_a_gate_gets_each_flag_with_its_value():
    config = mock.Mock(args=["tests", "more"], **{"getoption.return_value": None})
    config.option.kernelgate_flag = []
    config.invocation_params.args = ["--rootdir", "tests", "tests", "more", "--kernelgate"]
    flags = [f"--pytest-flag={each}" for each in ("--rootdir", "tests", "tests")]
    assert plugin._Gate(config)._command()[-5:] == ["kernelgate", "more", *flags]


def test_other_projects_do_not_pay_for_pytorch(tmp_path):
    test = "import sys\ndef test(request):\n assert 'torch' not in sys.modules\n"
    test += " assert request.config.pluginmanager.has_plugin('kernelgate.plugin')"
    test += "\nimport pytest\n@pytest.fixture\ndef kernelgate(): return 'their own'"
    test += "\ndef test_own(kernelgate): pass"
    (tmp_path / "plain_test.py").write_text(test)
    assert (
        subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, check=False).returncode == 0
    )


def test_a_check_leaves_malloc_as_it_was(tmp_path):
    (tmp_path / "heap_test.py").write_text(
        "import ctypes, torch\n"
        "def test(kernelgate):\n"
        " kernelgate.check(torch.neg, kernelgate.input(9), reference=torch.neg)\n"
        " malloc = ctypes.CDLL(None).malloc\n"
        " malloc.restype = ctypes.c_void_p\n"
        # glibc keeps a block's size before it, with a flag for one that has a mapping of its own.
        " assert ctypes.c_size_t.from_address(malloc(1 << 28) - 8).value & 2\n"
    )
    environment = {**os.environ, "KERNELGATE_LOCK_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, check=True)
