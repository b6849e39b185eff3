"""What is imported, and when."""

import ast
import subprocess
import sys
from pathlib import Path

import workup
from tests.simulate import patients

SOURCE = Path(workup.__file__).parent


def imported(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def is_private(name):
    parts = name.split(".")
    hidden = any(part.startswith("_") and not part.endswith("__") for part in parts)
    return parts[0] != "workup" and (hidden or "externals" in parts)


def test_private_names_are_recognised():
    source = "import a._b; from a import _c, __version__, externals; from workup import _d"
    assert list(filter(is_private, imported(source))) == ["a._b", "a._c", "a.externals"]


def test_no_private_name_of_another_package_is_imported():
    """A library may change one, or a package that it bundles, in any release."""
    found = [
        f"{path.relative_to(SOURCE)}: {name}"
        for path in SOURCE.rglob("*.py")
        for name in filter(is_private, imported(path.read_bytes()))
    ]
    assert not found


def test_a_linear_model_predicts_and_explains_without_the_slow_libraries(tmp_path):
    """SciPy's statistics alone would double the time that these commands take."""
    table, model = tmp_path / "patients.csv", tmp_path / "model.workup"
    patients().to_csv(table, index=False)
    result = workup.run(table, "outcome", models="lda", studies="compare", effort="quick", jobs=1)
    result.model.save(model)
    code = (
        "import sys, workup; model = workup.load(sys.argv[1]); model.predict(sys.argv[2]); "
        "repr(model.explain(sys.argv[2])); "
        "assert not (slow := {'scipy.stats', 'sklearn', 'matplotlib'} & set(sys.modules)), slow"
    )
    subprocess.run([sys.executable, "-c", code, model, table], check=True)


def test_validating_and_assessing_load_nothing_that_only_fits():
    code = (
        "import sys, workup.api.assess; "
        "assert not (slow := {'scipy.stats', 'sklearn'} & set(sys.modules)), slow"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
