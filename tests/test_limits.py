"""Input past a limit is refused under a cap on memory and CPU time, and input below it is read."""

import re
import resource
from pathlib import Path

import pytest
from support import complaint

# ASan needs terabytes of address space.
pytestmark = pytest.mark.unsanitized


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (500 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20,) * 2)


def capped_complaint(*flags):
    return complaint("run", "--threads", 1, *flags, preexec_fn=cap)


def aliases(first, levels):
    lines = [f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 10)}]" for i in range(1, levels)]
    return "\n".join([f"a0: &a0 {first}", *lines])


CONFIGS = {
    "size": (lambda: "#" * 16_000_001, "larger than the limit of 16 MB"),
    "flow nesting": (lambda: "init: " + "[" * 10**6, "limit of 16 levels"),
    "block nesting": (lambda: "- " * 10**6, "limit of 16 levels"),
    "nesting in text": (lambda: "init: '" + "[" * 10**6 + "'", "limit of 16 levels"),
    "nesting by alias": (lambda: f"a: &a {'[' * 9}{']' * 9}\nb: {'[' * 9}*a{']' * 9}", "16 levels"),
    "aliased values": (lambda: aliases("[]", 12), "counting each use of an alias"),
    "aliased text": (lambda: aliases("x" * 10**5, 5), "counting each use of an alias"),
    "anchors": (lambda: "".join(f"- &a{i} 1\n" for i in range(101)), "limit of 100 anchors"),
    "values": (lambda: "init: [" + "1," * 3 * 10**6 + "]", "limit of 2000000 values"),
    "values in text": (lambda: "init: 1" + "," * 15 * 10**6, "limit of 2000000 values"),
    "ranges": (lambda: "step_size: " + "1:2:60000," * 10**5 + "3", "limit of 100000 values"),
    "many keys": (lambda: "set:\n" + "".join(f" k{i}: 1\n" for i in range(10**5)), "'k0'"),
}

DATA = {
    "nesting": (lambda: '{"x": ' + "[" * 10**6, "nested too deeply"),
    "ragged": (lambda: f'{{"x": [{[0] * 10**5}{", 0" * 10**5}]}}', "differ in length"),
    "columns": (lambda: "x," * 10**7 + "y", "limit of 10000000 columns"),
    "wide and long": (lambda: "x" + ",z" * 10**5 + ",y" + "\n1,1" * 10**5, "(y): the value is"),
}


@pytest.mark.parametrize("case", CONFIGS)
def test_config(case):
    text, message = CONFIGS[case]
    Path("run.yaml").write_text(text())
    assert message in capped_complaint("run.yaml")


@pytest.mark.parametrize("case", DATA)
def test_data(case):
    text, message = DATA[case]
    Path("data").write_text(text())
    assert message in capped_complaint("--model", "linreg", "--data", "data")


def test_size_of_data():
    with open("sparse.csv", "w") as file:
        file.truncate(4 * 10**9 + 1)
    assert "limit of 4 GB" in capped_complaint("--data", "sparse.csv")
    assert "not plain text" in capped_complaint("--data", "/dev/zero")


@pytest.mark.parametrize("flags, message", [
    ("--chains 1e8 --step-size 1:2:1e5", "past the limit"),
    ("--draws 4294967296 --thin 4294967296", "past the limit"),
    ("--chains 1e8 --step-size 1 --draws 1e14", "of (disk|memory)"),
    ("--model normal --set dim=2e9", "at most 10000000"),
    ("--model normal --set dim=1e6 --chains 1e7 --draws 1e14", "of (disk|memory)"),
])
def test_sizes(flags, message):
    assert re.search(message, capped_complaint(*flags.split()))
    assert not list(Path().iterdir())
