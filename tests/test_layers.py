import ast
import subprocess
import sys
from pathlib import Path

import bayes_rg

PACKAGE = Path(bayes_rg.__file__).parent
ORDER = [
    *("version", "errors", "limits", "files", "frozen", "progress"),
    *("core", "priors", "replication", "data", "guessing", "results", "scoring", "models", "cat"),
    *("diagnostics", "studies", "report", "plots", "analysis", "cat_check", "study"),
    *("commands", "cli", "__main__", "__init__"),
]


def imported(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_flow_one_way():
    backwards = [
        (file.name, name)
        for file in PACKAGE.rglob("*.py")
        for name in imported(file)
        if name.startswith("bayes_rg.")
        and ORDER.index(name.split(".")[1])
        > ORDER.index(Path(file.relative_to(PACKAGE).parts[0]).stem)
    ]
    assert backwards == []


def test_help_loads_no_numerical_library():
    script = (
        "import sys, bayes_rg.cli as c; c.build_parser().format_help();"
        + "print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
