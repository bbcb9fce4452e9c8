"""What import-linter cannot hold: the package's top, circles between modules, and the names of types."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

import grimp

from tests.support.repos import ROOT

PACKAGE = ROOT / "kernos_gitops"


def test_three_modules_sit_at_the_top():
    assert sorted(path.name for path in PACKAGE.glob("*.py")) == ["__init__.py", "__main__.py", "api.py"]


def test_no_module_imports_itself_in_a_circle():
    """Imports inside functions, and those only for types, count too."""
    graph = grimp.build_graph("kernos_gitops", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_no_two_types_share_a_name():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name.lstrip("_")].append(str(path.relative_to(PACKAGE)))
            elif isinstance(node, ast.AnnAssign) and ast.unparse(node.annotation) == "TypeAlias":
                homes[node.target.id.lstrip("_")].append(str(path.relative_to(PACKAGE)))
    assert "Item" in homes
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
