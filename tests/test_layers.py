"""Includes point the way that docs/architecture.md says."""

import re

from support import ROOT


def test_folders_include_only_what_the_architecture_allows():
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|$",
                      (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    folders = [folder for folder, _ in rows]
    assert sorted(folders) == sorted(path.name for path in (ROOT / "src").iterdir()
                                     if path.is_dir())
    for index, (folder, uses) in enumerate(rows[1:], start=1):
        included = {name for path in (ROOT / "src" / folder).rglob("*.[ch]")
                    for name in re.findall(r'#include "(\w+)/', path.read_text())}
        assert included - {folder, "base", "lanes"} <= set(re.findall(r"\w+", uses)), folder
        assert included <= set(folders[index:]), folder
