"""What keeps the source easy to read."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter

import pytest
from support import QUIET, ROOT, settings_for

from flipq.rl import games, train
from flipq.rl.learning import catalogue as agents
from flipq.rl.runs import configure
from flipq.rl.values import catalogue as networks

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


@pytest.mark.parametrize("package", ["learning", "search", "players", "protocols", "values"])
def test_a_packages_map_names_every_file(package):
    folder = ROOT / "rl" / package
    text = ast.get_docstring(SOURCES[folder / "__init__.py"])
    named = {(folder / name).resolve() for name in re.findall(r"(?<![`\w./])[\w./]+\.py", text)}
    assert set(folder.glob("[!_]*.py")) <= named <= SOURCES.keys()


def test_the_defaults_that_the_reading_order_states_are_the_defaults():
    text, settings = (ROOT / "rl" / "learning" / "targets.py").read_text("utf-8"), settings_for()
    assert f"γ is {settings.gamma:g} and λ is {settings.td_lambda:g}" in text
    assert f"{settings.lambda_halving:,} games" in text
    assert f"`--margin-weight`, {settings.margin_weight:g} by default" in text
    assert (settings.bootstrap, settings.afterstates, settings.target_every) == ("max", True, 0)


def test_a_run_turns_each_name_into_an_object_once(tmp_path, monkeypatch):
    calls = Counter()

    def count(module, name, label):
        function = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a: calls.update([label]) or function(*a))

    count(games.Othello, "__init__", "game")
    count(networks, "_listed", "network")
    count(configure, "find_agent", "agent")
    count(agents.AgentEntry, "load", "agent's class")
    train(tmp_path, board=6, games=1, model="mlp", **QUIET)
    assert calls == {"game": 1, "network": 1, "agent": 1, "agent's class": 1}
