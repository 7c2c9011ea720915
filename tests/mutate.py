"""Do the tests bite? Make small wrong changes to the core, one at a time, and count those that are caught.

python -m tests.mutate [EVERY]    tries every EVERYth mutant, and prints those that survive
"""

import ast
import os
import signal
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

ENUMERATION = "tests/inference/test_enumeration.py"
ARRAYS = "tests/inference/recursions/test_arrays.py"
COMPONENTS = "tests/inference/recursions/test_components.py"
API = "tests/inference/test_api.py"
LOOKS = (
    "tests/inference/unrolling/test_looks.py::test_sampled_paths_dodge_a_moving_searcher_as_the_smoother_says"
)
EXACTNESS = "tests/inference/test_exactness.py"
TESTS_OF = {
    "model/core/prey_and_predator.py": [ENUMERATION, API],
    "model/core/sensors.py": [ENUMERATION, API, "tests/model/core/test_emissions.py"],
    "inference/recursions/forward.py": [COMPONENTS, ARRAYS, ENUMERATION, EXACTNESS, LOOKS],
    "inference/recursions/smoothing.py": [COMPONENTS, ARRAYS, ENUMERATION, EXACTNESS],
    "inference/recursions/viterbi.py": [COMPONENTS, ARRAYS, EXACTNESS, LOOKS],
    "inference/recursions/sightings.py": ["tests/inference/unrolling/test_field_evidence.py"],
    "inference/online.py": [
        "tests/inference/test_tracker.py",
        ENUMERATION,
        COMPONENTS,
        "tests/inference/test_going_on.py",
    ],
}
TOO_SLOW = (  # without compiling
    "million or particles_and or many_particles or particle_tracker or a_fit or large_sparse or last_belief "
    "or a_faded_node or 1e_minus_476 or sampled_paths_follow or too_sharp"
)
PATIENCE = 60  # seconds of CPU, after which a mutant counts as caught in an endless loop

PAIRS = [(ast.Add, ast.Sub), (ast.Mult, ast.Div), (ast.Lt, ast.GtE), (ast.Gt, ast.LtE), (ast.Eq, ast.NotEq)]
SWAPS = {old: new for pair in [*PAIRS, (ast.And, ast.Or)] for old, new in (pair, pair[::-1])}


def mutate(node):
    """Swap its operator, add 1 to its number, or skip its statement. Say whether there was anything to do."""
    if isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
        node.ops[0] = SWAPS[type(node.ops[0])]()
    elif isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and type(node.op) in SWAPS:
        node.op = SWAPS[type(node.op)]()
    elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
        node.value += 1
    elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        node.value = ast.Constant(None)
    elif isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Attribute | ast.Subscript):
        node.targets = [ast.Name("_", ast.Store())]
    else:
        return False
    return True


def mutants(path):
    """Each one's line, its new text, and the whole tree."""
    source = Path(path).read_text("utf-8")
    for index in range(sum(1 for _ in ast.walk(ast.parse(source)))):
        tree = ast.parse(source)
        node = list(ast.walk(tree))[index]
        if mutate(node):
            yield node.lineno, ast.unparse(node), ast.fix_missing_locations(tree)


def survives(path, tree):
    """The mutant lives only in a forked process's memory."""
    import pytest

    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    get_code = SourceFileLoader.get_code
    SourceFileLoader.get_code = lambda loader, name: (
        compile(tree, path, "exec") if loader.path.endswith(path) else get_code(loader, name)
    )
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os._exit(
        pytest.main(["-x", "--tb=no", "-p", "no:cacheprovider", "-k", f"not ({TOO_SLOW})", *TESTS_OF[path]])
    )


def main(every=1):
    os.environ |= {"NUMBA_DISABLE_JIT": "1", "HYPOTHESIS_PROFILE": "mutating"}
    for library in "numba", "networkx", "scipy.stats", "xarray":  # once, and not in each child
        __import__(library)
    for path in TESTS_OF:
        assert survives(path, ast.parse(Path(path).read_text("utf-8"))), f"the tests of {path} fail as it is"
        tried = list(mutants(path))[::every]
        caught = 0
        for line, text, tree in tried:
            if survives(path, tree):
                print(f"  {path}:{line}: {text:.80}", flush=True)
            else:
                caught += 1
        print(f"{path}: {caught} of {len(tried)} caught", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
