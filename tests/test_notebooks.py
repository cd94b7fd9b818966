from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.mark.mcmc
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_notebook_runs_and_draws_what_is_committed(path, shared, monkeypatch, tmp_path):
    notebook = nbformat.read(path, 4)

    def figures():
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return sum("image/png" in output.get("data", {}) for output in outputs)

    committed = figures()
    monkeypatch.setenv("BAYES_RG_SMALL", "1")
    if "load_mars" in path.read_text(encoding="utf-8"):
        monkeypatch.setenv("BAYES_RG_MARS", str(shared("mars/calibration.csv")))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert figures() == committed > 0
