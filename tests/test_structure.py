"""What keeps the source easy to read."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

import pytest
from helpers import ROOT

SOURCES = {
    path: ast.parse(path.read_bytes())
    for folder in ("rl", "models")
    for path in (ROOT / folder).rglob("*.py")
}


def nodes(kind):
    return [
        (path, node)
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, kind)
    ]


def test_no_two_classes_have_one_name():
    names = Counter(node.name for _, node in nodes(ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []


def test_imports_run_one_way_even_inside_functions():
    imports = {path: set() for path in SOURCES}
    for path, node in nodes(ast.ImportFrom):
        if node.level:
            target = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            for alias in node.names:
                homes = (
                    target / f"{alias.name}.py",
                    target.with_suffix(".py"),
                    target / "__init__.py",
                )
                imports[path].add(next(home for home in homes if home in SOURCES))
    assert len(list(TopologicalSorter(imports).static_order())) == len(SOURCES)  # or it raises


PACKAGES = sorted(path.parent for path in SOURCES if len(list(path.parent.glob("*.py"))) > 6)


@pytest.mark.parametrize("folder", dict.fromkeys(PACKAGES), ids=lambda folder: folder.name)
def test_a_packages_map_names_every_file(folder):
    text = ast.get_docstring(SOURCES[folder / "__init__.py"])
    named = {(folder / name).resolve() for name in re.findall(r"(?<![`\w./])[\w./]+\.py", text)}
    assert set(folder.glob("[!_]*.py")) <= named <= SOURCES.keys()
