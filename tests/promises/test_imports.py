import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
HEAVY = {"sklearn", "scipy", "pandas", "pyarrow", "numba", "sqlglot", "jinja2", "xlsxwriter", "pyspark", "onnx"}


def python(code):
    return subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=False)


def test_imports_run_one_way():
    result = python("import sys, importlinter.cli as c; sys.exit(c.lint_imports(no_cache=True))")
    assert result.returncode == 0, result.stdout + result.stderr


def test_importing_the_library_or_the_command_line_loads_nothing_heavy():
    loaded = set(python("import sys, tablebayes.cli.app; print(*sys.modules)").stdout.split())
    assert "tablebayes" in loaded
    assert not loaded & HEAVY


def test_the_main_job_needs_neither_pandas_nor_arrow_nor_scikit_learn_and_loads_no_spark():
    result = python(
        "import sys; sys.modules.update(pandas=None, pyarrow=None, sklearn=None); import tablebayes as tb; "
        "data = 'examples/penguins.csv'; print(tb.fit(data, 'species').predict(data)[0]); "
        "data = {'x': [1, 2], 'y': [0, 1]}; tb.fit(data, 'y').predict(data); print('pyspark' in sys.modules)"
    )
    assert result.stdout == "Adelie\nFalse\n", result.stderr
