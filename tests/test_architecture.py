"""The rules of docs/architecture.md that import-linter cannot hold."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import workup

ROOT = Path(workup.__file__).parent
TREES = {
    path.relative_to(ROOT).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for path in sorted(ROOT.rglob("*.py"))
}
OF_CLASSES = ("outcomes/classes/", "report/classes/", "studies/papers/", "report/papers/")
OF_OTHERS = tuple(
    f"{p}/{kind}/" for p in ("outcomes", "report") for kind in ("time", "number", "ordered")
)
REGISTERS = ("outcomes/kinds.py", "report/kinds.py")
OTHER_AUCS = (
    # Of telling synthetic rows from real ones, whatever the outcome.
    *("synthesis/separation.py", "synthesis/privacy.py"),
    *("report/sharing.py", "report/sections/resemblance.py"),
    "predictor/upgrade.py",  # Format 1 had classes only.
    "core/options/stress.py",  # --help comes before any table.
)
OF_KINDS = OF_CLASSES + OF_OTHERS + REGISTERS
SHARED = {name: tree for name, tree in TREES.items() if not name.startswith(OF_KINDS)}


def naming(pattern, trees):
    return [name for name, tree in trees.items() if re.search(pattern, ast.unparse(tree))]


def test_shared_code_never_names_auc():
    assert naming(r"(?i)(?<![a-z])aucs?(?![a-z])", SHARED) == sorted(OTHER_AUCS)


def test_shared_code_never_asks_which_kind_it_has():
    asking = r"\b(Classes|Continuous|Ordered|TimeToEvent)\b|is_binary"
    asking += r"|(isinstance|type)\([\w.]*outcome\b|\blabels\) [=!<>]=? 2\b"
    assert naming(asking, SHARED) == []


def test_studies_hold_no_sentence_but_their_refusals():
    def sentences(node):
        if isinstance(node, ast.Raise) or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        ):
            return
        if isinstance(node, ast.Constant) and re.search(r"\w \w.*\.( |$)", str(node.value)):
            yield node.value
        for child in ast.iter_child_nodes(node):
            yield from sentences(child)

    studies = {name: tree for name, tree in TREES.items() if name.startswith("studies/")}
    assert [(name, text) for name, tree in studies.items() for text in sentences(tree)] == []


def test_only_the_report_draws():
    assert {name.partition("/")[0] for name in naming("matplotlib", TREES)} == {"report"}


def test_no_module_imports_itself_by_any_way_round():
    """Imports within functions and for type checking count. A schema holds an outcome, whose
    measures score cohorts, which have a schema: that one annotation has to point back."""
    modules = {
        f"workup/{name}".removesuffix(".py").removesuffix("/__init__").replace("/", "."): tree
        for name, tree in TREES.items()
    }
    graph = {
        module: {
            whole if (whole := f"{node.module}.{alias.name}") in modules else node.module
            for node in ast.walk(tree)
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        - {"workup"}
        for module, tree in modules.items()
    }
    graph["workup.core.schema"].remove("workup.core.outcome")
    assert set(TopologicalSorter(graph).static_order()) >= modules.keys()


def test_no_class_name_is_used_twice():
    """The server's messages are named for its OpenAPI document."""
    names = Counter(
        node.name
        for name, tree in TREES.items()
        for node in tree.body
        if isinstance(node, ast.ClassDef) and name != "serve/messages.py"
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_no_text_is_multiplied_by_a_condition():
    def is_text(node):
        return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", 0), str)

    found = [
        (name, node.lineno)
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult) and is_text(node.left)
        if not isinstance(node.right, ast.Constant)
    ]
    assert found == []
