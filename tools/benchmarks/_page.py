"""The tables of docs/performance.md. Each follows a comment that names its benchmarks."""

import re
from fnmatch import fnmatch
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
HEAD = "| work | result | goal | detail |\n| --- | --- | --- | --- |\n"
TABLE = re.compile(r"^(<!-- tools/bench (.*) -->\n)(?:\|.*\n)*", re.MULTILINE)


def matching(names: list[str], starts: list[str]) -> list[str]:
    return [name for start in starts for name in names if fnmatch(name, f"{start}*")]


def tables(names: list[str]) -> list[list[str]]:
    """The benchmarks of each."""
    return [matching(names, found[2].split()) for found in TABLE.finditer(PAGE.read_text())]


def write(rows: dict[str, str], names: list[str]) -> None:
    """Replaces each table for which `rows` has every benchmark."""
    def replaced(found: re.Match[str]) -> str:
        own = matching(names, found[2].split())
        if not set(own) <= set(rows):
            return found[0]
        return found[1] + HEAD + "".join(rows[name] for name in own)
    PAGE.write_text(TABLE.sub(replaced, PAGE.read_text()))
