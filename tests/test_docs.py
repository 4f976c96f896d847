"""Keeps README.md and docs/ true.

The `sh` blocks of a page run in order in one shell, and a line that ends in `# status N` must end
with that status. A block that opens with `file=NAME` is saved under that name, or else is part of
the project's file of that name. `bash` blocks need a cluster or other software, so only their
syntax and flags are checked.
"""

import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from support import PROGRAM, ROOT, environment, mcsweep

PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^( *)```(\S*)(?: file=(\S+))?\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    language: str
    file: str
    text: str


def blocks(page):
    return [
        Block(language, file, re.sub(f"(?m)^{indent}", "", text))
        for indent, language, file, text in FENCED.findall(page.read_text())
    ]


def pages_with(wanted):
    pages = [page for page in PAGES if any(map(wanted, blocks(page)))]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def is_excerpt(block):
    return bool(block.file) and (ROOT / block.file).exists()


def script_of(block):
    if is_excerpt(block):
        return ""
    if block.file:
        return f"printf %s {shlex.quote(block.text)} >{shlex.quote(block.file)}\n"
    if block.language != "sh":
        return ""
    return re.sub(r"(?m) +# status (\d+)$", r" && exit 1 || test $? = \1", block.text)


@pytest.mark.unsanitized
@pages_with(lambda block: block.language == "sh")
def test_commands_run(page):
    for folder in ("configs", "jobs", "tools"):
        shutil.copytree(ROOT / folder, folder)
    Path("bin").mkdir()
    Path("bin/mcsweep").symlink_to(PROGRAM)
    Path("bin/python3").symlink_to(sys.executable)
    result = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", "".join(map(script_of, blocks(page)))],
        env=environment({"PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}),
        stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300,
    )
    assert result.returncode == 0, result.stderr[-3000:]


@pages_with(is_excerpt)
def test_excerpts_match_their_files(page):
    for block in filter(is_excerpt, blocks(page)):
        assert block.text in (ROOT / block.file).read_text(), block.file


@functools.cache
def flags_of(command):
    return set(re.findall(r"--[a-z-]+", mcsweep(command, "--help").stdout)) | {"--help"}


@pages_with(lambda block: block.language == "bash")
def test_commands_that_cannot_run_here_are_well_formed(page):
    text = "".join(block.text for block in blocks(page) if block.language == "bash")
    subprocess.run(["bash", "-n"], input=text, text=True, check=True)
    for command, rest in re.findall(r"\bmcsweep ([a-z]+)(.*)", text.replace("\\\n", " ")):
        assert set(re.findall(r" (--[a-z-]+)", rest)) <= flags_of(command), command + rest


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    prose = re.sub("`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_settings_page_holds_the_table_of_keys():
    """After a change to the table, paste the output of `mcsweep help markdown` into the page."""
    assert mcsweep("help", "markdown").stdout in (ROOT / "docs/settings.md").read_text()


def test_every_table_has_its_benchmarks_and_every_figure_one_row():
    names = [f"{path.stem}.{name}" for path in (ROOT / "tools/benchmarks").glob("*.py")
             for name in re.findall(r"(?m)^def bench_(\w+)", path.read_text())]
    page = (ROOT / "docs/performance.md").read_text()
    starts = " ".join(re.findall(r"<!-- tools/bench (.*) -->", page)).split()
    assert starts and all(any(name.startswith(start) for name in names) for start in starts)
    only_printed = ("low_rank.", "models.", "pilot.", "ranks.", "samplers.", "shapes.",
                    "reduction.larger_than_memory", "reduction.little_memory",
                    "reduction.two_cores")
    for name in names:
        assert sum(map(name.startswith, starts)) == (0 if name.startswith(only_printed) else 1)
    rows = re.findall(r"(?m)^\| (?!work|---).*", page)
    assert len(rows) == len(set(rows))
