"""Models in Python: the forms that they take, their faults, and the life of their interpreters."""

import io
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from running import draws_done, session_members, started, wait_until
from support import arrays, assert_same_draws, mcsweep, table

slow = pytest.mark.slow
RUN = ["run", "--model", "fit.py", "--chains", 4, "--warmup", 60, "--draws", 40]
NORMAL = "def log_prob(theta):\n    return -theta @ theta / 2\n"


def write(text, parameters='["a", "b"]', path="fit.py"):
    Path(path).write_text(f"import math, os, time\nimport numpy as np\n"
                          f"parameters = {parameters}\n{text}\n")


def evaluated(points, *flags):
    Path("at.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in points))
    text = mcsweep("evaluate", "--model", "fit.py", "--at", "at.csv", *flags).stdout
    return pd.read_csv(io.StringIO(text)).to_numpy()


def test_data_constraints_gradient_and_prints():
    Path("d.csv").write_text("label,x.1,x.2,y\nfirst,1,2,3\nsecond,4,5,6\n")
    write("""
def setup(data):
    global parameters, d
    print("loading")
    d, parameters = data, {"w": {"size": data["x"].shape[1]}, "s": {"lower": data["floor"]}}
def log_prob_and_grad(theta):
    os.write(1, b"called")
    r = d["y"] - d["x"] @ theta[:2]
    return -r @ r / 2 - theta[2], [*(r @ d["x"]), -1]
def log_prob(theta):
    return log_prob_and_grad(theta)[0]
""", None)
    got = evaluated([[1, 0, 0], [0, 0, 1]], "--data", "d.csv", "--set", "floor=2")
    assert got == pytest.approx(np.array([[-7, 10, 14, 0], [-23.5 - np.e, 27, 36, 1 - np.e]]))


def test_draws_are_the_same_on_any_threads_and_after_an_exception():
    write("""
calls = 0
def log_prob(theta):
    global calls
    calls += 1
    if calls > int(os.environ.get("MOST", 10 ** 9)):
        raise ValueError("the disk is gone")
    return -theta @ theta / 2, "a blob"
def generate(theta, rng):
    return {"twice": 2 * theta, "noise": rng.normal()}
""")
    flags = [*RUN[:-1], 400, "--checkpoint-every", "0.001s"]
    failed = mcsweep(*flags, "--threads", 1, env={"MOST": "2500"}, status=1).stderr
    assert failed.count("Traceback") == 1 and "<stdin>" not in failed
    assert "fit.py, line 10: ValueError: the disk is gone" in failed and " at a = " in failed
    assert 0 < draws_done("fit.h5.partial") < 400
    mcsweep(*flags, "--threads", 1)
    mcsweep(*flags, "--threads", 2, "-o", "unbroken.h5")
    assert_same_draws("fit.h5", "unbroken.h5")
    stored = arrays("fit.h5")
    assert np.array_equal(stored["posterior/twice"][..., 1], 2 * stored["posterior/b"])
    assert len(np.unique(stored["posterior/noise"])) == 4 * 400


def test_no_process_outlives_a_killed_run():
    write("""
import subprocess
def log_prob(theta):
    subprocess.Popen(["sleep", "60"])
    open("busy", "w")
    return sum(range(10 ** 12))  # never gives up the GIL
""")
    with started(*RUN, "--threads", 1) as process:
        wait_until(Path("busy").exists)
        assert len(session_members(process.pid)) == 3
        process.kill()
        wait_until(lambda: not session_members(process.pid), 5)


@slow
@pytest.mark.parametrize("text", [
    "def log_prob(theta, c): return np.array([-(theta - c) @ (theta - c) / 2])\nc = 0",
    "def log_prob(theta, *more): return [-theta @ theta / more[0], None]\nargs = (2,)",
    "def log_prob(theta, *, c, d=2): return np.array(-theta @ theta / d + c)\nc = 0",
    "vectorized = True\ndef log_prob(t): return np.array([-r @ r / 2 for r in t])",
    "vectorized = True\ndef log_prob(t): return [(-r @ r / 2, 1, 'blob') for r in t]",
    "vectorized = True\ndef log_prob(t): return np.array([-r @ r / 2 for r in t]), t",
    "def log_prob(theta):\n    lp = -theta @ theta / 2\n    theta[:] = 0\n    return lp",
])
def test_every_form_of_one_density_gives_the_same_draws(text):
    write(NORMAL)
    mcsweep(*RUN, "--threads", 1, "-o", "plain.h5")
    write(text)
    mcsweep(*RUN, "--threads", 1)
    assert_same_draws("fit.h5", "plain.h5")


@slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("sampler, more", [("jump", ""), ("nuts", """
def log_prob_and_grad(t):
    return log_prob(t), np.array([2 / t[0] - 1, 1 / t[1], 2 / t[2], 3 / t[3]])""")])
def test_a_gamma_and_a_dirichlet_have_their_means(sampler, more):
    write("def log_prob(t): return np.log(t) @ [2, 1, 2, 3] - t[0]" + more,
          '{"g": {"lower": 0}, "p": {"size": 3, "simplex": True}}')
    assert mcsweep("run", "--model", "fit.py", "--require-converged").stderr.startswith(sampler)
    rows = table("variables", "fit.h5")
    assert (abs(rows["mean"] - [3, 2 / 9, 3 / 9, 4 / 9]) < 4 * rows.mcse_mean).all()
    mcsweep("check", "--model", "fit.py")


@slow
def test_ranks_give_the_same_draws_and_share_a_failure():
    write("assert 'OMPI_COMM_WORLD_RANK' not in os.environ\n"
          "assert os.environ['OPENBLAS_NUM_THREADS'] == '1'\n" + NORMAL)
    mcsweep(*RUN, "--step-size", "1,2", ranks=2)
    mcsweep(*RUN, "--step-size", "1,2", "-o", "alone.h5")
    assert_same_draws("fit.h5", "alone.h5")
    write("import no_such_module")
    stderr = mcsweep(*RUN, ranks=2, status=2).stderr
    assert stderr.count("Traceback") == 1 and "MCSWEEP_PYTHON" in stderr


@slow
@pytest.mark.parametrize("text, parameters, cause", [
    (NORMAL, None, "needs `parameters`"),
    (NORMAL, '["a/b"]', "cannot name a variable"),
    (NORMAL, '["a", "a"]', "declared twice"),
    (NORMAL, '{"a": {"lowr": 0}}', "'lowr'"),
    (NORMAL, '{"a": (0, 1)}', "must be a dict"),
    (NORMAL, '{"a": {"size": -1}}', "whole number"),
    (NORMAL, '{"a": {"size": 2, "lower": [0, 0, 0]}}', "one for each element"),
    (NORMAL, '{"a": {"lower": 1, "upper": 0}}', "below its upper bound"),
    (NORMAL, '{"a": {"start": 3}}', "(low, high)"),
    ("def lnprob(theta): return 0", '["a"]', "log_prob = "),
    ("def log_prob(theta, y): return 0", '["a"]', "the argument y"),
    ("def setup(data): data['y']", '["a"]', "no item 'y'"),
    ("def log_prob(:", '["a"]', "SyntaxError"),
    ("raise SystemExit(0)", '["a"]', "SystemExit"),
    (NORMAL + "def generate(theta, rng): return 1", '["a"]', "must return a dict"),
])
def test_a_mistake_in_the_file_is_named(text, parameters, cause):
    write(text, parameters)
    assert cause in mcsweep(*RUN, status=2).stderr.splitlines()[-1]
    assert not Path("fit.h5.partial").exists()


@slow
@pytest.mark.parametrize("text, cause", [
    ("def log_prob(theta): pass", "one real number, not None"),
    ("def log_prob(theta): return theta", "an array of shape (2,)"),
    ("vectorized = True\ndef log_prob(theta): return theta.sum()", "the shape (4,)"),
    (NORMAL + "def log_prob_and_grad(theta): return 0.0, 1.0", "the shape (2,)"),
    (NORMAL + "def generate(theta, rng): return {'x': np.ones(rng.integers(9))}", "same names"),
    ("def log_prob(theta): os._exit(0)", "ended with status 0"),
    ("import ctypes\ndef log_prob(theta): ctypes.string_at(0)", "Segmentation fault"),
])
def test_a_fault_in_a_call_is_named_with_its_point(text, cause):
    write(text)
    result = mcsweep(*RUN, "--threads", 1, status=None)
    assert result.returncode in (1, 2) and cause in result.stderr.splitlines()[-1]
    assert " at a = " in result.stderr or "vectorized" in text


@slow
@pytest.mark.parametrize("form", ["log_prob = one", """
vectorized = True
def log_prob(points): return [one(theta) for theta in points]"""])
def test_far_points_may_overflow_but_not_raise(form):
    def run(beyond, *flags, **options):
        write(f"def one(theta):\n    if abs(theta[0]) > 12: {beyond}\n"
              f"    return -theta @ theta * 50\n{form}")
        return mcsweep(*RUN[:5], "--draws=40", "--threads=1", "--force", *flags, **options).stderr

    run("return -np.inf", "-o", "guarded.h5")
    for fault in ("math.exp(1000)", "np.linalg.cholesky([[-1]])"):
        run(fault, "-o", f"{fault[0]}.h5")
        assert_same_draws(f"{fault[0]}.h5", "guarded.h5")
    point = run("raise ValueError", status=1).split(" at a = ")[1].split(",")[0]
    assert abs(float(point)) > 12


@slow
@pytest.mark.parametrize("calls", ["== 900", ">= 900"])
def test_a_passing_or_lasting_fault_in_warm_up_is_no_overflow(calls):
    write(f"""
calls = 0
def log_prob(theta):
    global calls
    calls += 1
    return 1 / 0 if calls {calls} else -theta @ theta / 2
""")
    flags = ["run", "--model", "fit.py", "--threads", 1, "--draws", 10]
    assert "ZeroDivisionError" in mcsweep(*flags, status=1).stderr
    assert draws_done("fit.h5.partial") == 0


@slow
@pytest.mark.parametrize("changed", ["fit.py", "near.py", "tools/late.py", "table.txt"])
def test_an_edit_makes_another_model(changed):
    Path("tools").mkdir()
    Path("near.py").write_text("A = 1\n")
    Path("tools/late.py").write_text("B = 1\n")
    Path("table.txt").write_text("1\n")
    write("""
import near
c = np.loadtxt("table.txt") * 1
print(time.time(), file=open("log.txt", "a"))
def log_prob(theta):
    from tools import late
    return -near.A * late.B * c - theta @ theta
""")
    mcsweep(*RUN)
    Path("unrelated.py").write_text("")
    assert "already finished" in mcsweep(*RUN).stderr
    before = os.stat(changed)
    Path(changed).write_text(Path(changed).read_text().replace("1\n", "2\n"))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "other contents of the model" in mcsweep(*RUN, status=2).stderr
    assert evaluated([[0, 0]])[0, 0] == -2


@slow
def test_the_interpreter_is_the_users():
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", "env"],
                   check=True)
    installed = next(Path("env").glob("lib/*/site-packages")) / "installed.py"
    installed.write_text("")
    write("import installed\n" + NORMAL)
    active = {"MCSWEEP_PYTHON": "", "PATH": f"{Path('env/bin').resolve()}:{os.environ['PATH']}"}
    mcsweep(*RUN, env=active)
    installed.write_text("# upgraded")
    assert "already finished" in mcsweep(*RUN, env=active).stderr
    assert "cannot run 'absent'" in mcsweep(*RUN, env={"MCSWEEP_PYTHON": "absent"}, status=2).stderr


@slow
@pytest.mark.parametrize("whom", ["mcsweep", "all"])
def test_a_stop_does_not_wait_for_a_slow_call(whom):
    write("def log_prob(theta):\n    open('busy', 'w')\n    time.sleep(60)")
    with started(*RUN) as process:
        wait_until(Path("busy").exists)
        begun = time.monotonic()
        for member in sorted(session_members(process.pid), reverse=True):
            if whom == "all" or member == process.pid:
                os.kill(member, signal.SIGTERM)
        assert process.wait() == 75 and time.monotonic() - begun < 5
        wait_until(lambda: not session_members(process.pid), 5)


@slow
def test_processes_that_hold_different_data_are_refused_but_noise_is_not():
    """The pause keeps both threads at work."""
    text = "def log_prob(theta):\n    time.sleep(0.002)\n    return %s - theta @ theta"
    write("c = np.random.rand()\n" + text % "c")
    assert "seed any random" in mcsweep(*RUN, "--threads", 2, status=None).stderr
    assert not Path("fit.h5").exists()
    write(text % "np.random.rand()")
    mcsweep(*RUN[:3], "--sampler=rwm", "--step-size=1", "--warmup=0", "--draws=50", "--threads=2")


TIMED = """
def log_prob(theta):
    open("calls", "a").write(".")
    time.sleep(float(os.environ.get("PAUSE", 0)))
    return -theta @ theta / 2
"""


@slow
def test_check_is_brief_with_a_slow_model_and_its_advice_runs():
    write(TIMED, '{"x": {"size": 3}}')
    report = mcsweep("check", "--model", "fit.py", "--threads=2", env={"PAUSE": "0.2"}).stdout
    assert len(Path("calls").read_text()) <= 6
    Path("calls").unlink()
    mcsweep("run", "--model", "fit.py")
    promised = float(report.split("work:")[1].split()[0])
    assert len(Path("calls").read_text()) == pytest.approx(promised, rel=0.1)
    advice = [line.split(": ")[-1] for line in report.splitlines() if line.startswith("shorter")]
    assert len(advice) == 2
    for flags in advice:
        mcsweep("run", "--model", "fit.py", "--force", *flags.split())


@slow
def test_a_slow_model_is_checkpointed_during_a_long_call():
    write(TIMED + """
quick, calls = log_prob, 0
def log_prob(theta):
    global calls
    calls += 1
    time.sleep(600 * (calls == 23 and "PAUSE" in os.environ))
    return quick(theta)
""")
    flags = [*RUN[:5], "--step-size=1", "--warmup=0", "--draws=9", "--threads=1"]
    with started(*flags, "--checkpoint-every=3s", env={"PAUSE": "0.11"}):
        wait_until(lambda: draws_done("fit.h5.partial") == 4, 20)
    mcsweep(*flags)
    mcsweep(*flags, "-o", "unbroken.h5")
    assert_same_draws("fit.h5", "unbroken.h5")
