from pathlib import Path

import nbformat
from nbclient import NotebookClient

CELLS = [
    "from model.compiled import kernel\nK = 1\n@kernel\ndef f(x): return x + K\nf(1)",
    "K = 2\n@kernel\ndef f(x): return x + K\nf(1)",
    "from experiments import chase\nchase.draw_game(chase.play(agent=7))",
    "import time\nfrom model.support.terminal import progress\n"
    "with progress(2) as advance:\n    advance()\n    time.sleep(1.2)",
    "'play' in dir(chase) and 'sweep' in dir(chase)",
]


def test_a_fresh_kernel_compiles_draws_and_shows_progress(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    first, second, figure, run, names = (cell.outputs for cell in notebook.cells)
    assert [outputs[-1].data["text/plain"] for outputs in (first, second, names)] == ["2", "3", "True"]
    assert "image/png" in figure[-1].data
    assert "Playing  50%" in "".join(output.text for output in run)


def test_the_example_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(Path(__file__).parent.parent / "examples" / "own_model.ipynb", as_version=4)
    stored = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    fresh = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert pictures(fresh) == pictures(stored) == 4


def pictures(cells):
    return sum("image/png" in output.get("data", {}) for outputs in cells for output in outputs)
