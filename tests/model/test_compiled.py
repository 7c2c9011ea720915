import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from scipy.stats import kstest

import model
from model.random import new_stream, uniform


def test_a_kernel_is_cached_until_a_callee_in_another_file_changes(tmp_path):
    package = tmp_path / "model"
    package.mkdir()
    for name in ("__init__.py", "compiled.py"):
        shutil.copy(Path(model.__file__).with_name(name), package)
    header = "from model.compiled import kernel\n"
    (package / "outer.py").write_text(
        f"{header}from model.middle import inner\n@kernel\ndef f(): return inner()"
    )
    (package / "middle.py").write_text("from model.inner import inner")

    def run(value):
        (package / "inner.py").write_text(f"{header}@kernel\ndef inner(): return {value}")
        script = "from model.outer import f; print(f(), len(f.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path, text=True).split()

    assert [run(1), run(1), run(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_streams_are_uniform_and_neighbouring_keys_are_unrelated():
    stream = new_stream(0)
    assert kstest([uniform(stream) for _ in range(5000)], "uniform").pvalue > 0.001
    firsts = np.array([[uniform(new_stream(seed, game)) for game in range(70)] for seed in range(70)])
    assert len(np.unique(firsts)) == firsts.size
    assert kstest(firsts.ravel(), "uniform").pvalue > 0.001
    assert abs(np.corrcoef(firsts[1:].ravel(), firsts[:-1].ravel())[0, 1]) < 0.05
