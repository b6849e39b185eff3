"""A library may change a private name, or a package that it bundles, in any release."""

import ast
from pathlib import Path

import workup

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
    found = [
        f"{path.relative_to(SOURCE)}: {name}"
        for path in SOURCE.rglob("*.py")
        for name in filter(is_private, imported(path.read_bytes()))
    ]
    assert not found
