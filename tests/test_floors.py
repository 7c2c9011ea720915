"""What import-linter does not hold: no circles, few loose files, and a core that reaches little."""

from pathlib import Path

import grimp
import networkx as nx
import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def imports():
    """Those inside functions and for types count too."""
    found = grimp.build_graph("model", "inference", "agents", "experiments", cache_dir=None)
    return nx.DiGraph({module: found.find_modules_directly_imported_by(module) for module in found.modules})


def lines_of(module):
    path = ROOT / module.replace(".", "/")
    return len((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes().splitlines())


def test_no_imports_form_a_circle(imports):
    assert [circle for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []


def test_few_files_lie_loose_in_model():
    assert len(list((ROOT / "model").glob("*.py"))) <= 10


@pytest.mark.parametrize(
    ("module", "most"), [("inference.recursions.arrays", 2600), ("model.core.prey_and_predator", 3000)]
)
def test_a_reader_of_the_core_can_stop_there(imports, module, most):
    assert sum(map(lines_of, {module, *nx.descendants(imports, module)})) <= most
