"""Includes point the way that docs/architecture.md says."""

import collections
import graphlib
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


def test_no_files_include_each_other_in_a_circle():
    """x.c and x.h count as one."""
    includes = {}
    for path in (ROOT / "src").rglob("*.[ch]"):
        unit = str(path.relative_to(ROOT / "src").with_suffix(""))
        others = set(re.findall(r'#include "([\w/]+)\.h"', path.read_text())) - {unit}
        includes.setdefault(unit, set()).update(others)
    graphlib.TopologicalSorter(includes).prepare()


def defined_names(folder):
    """Of functions and of structs, which C keeps apart."""
    text = "".join(path.read_text() for path in (ROOT / folder).rglob("*.[ch]"))
    return (re.findall(r"(?m)^\w[\w *]*[ *](mc_\w+)\([^;{]*\)\n\{", text),
            re.findall(r"(?m)^(?:struct|enum|union) (mc_\w+) \{", text))


def test_no_name_means_two_things():
    public = {name for names in defined_names("include") for name in names}
    functions, types = defined_names("src")
    counts = collections.Counter([*public, *functions, *types])
    assert len(counts) > 500
    assert not " ".join(name for name, count in counts.items() if count > 1)
