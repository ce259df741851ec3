"""A program that only loads a model, or only reads verdicts, imports no more than it needs."""

import subprocess
import sys


def modules_after(code):
    program = f"import sys; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_loading_a_model_imports_no_click_and_no_extra(gas_model):
    modules = modules_after(f"import edge; edge.load_model({str(gas_model)!r})")
    assert "numpy" in modules
    assert modules.isdisjoint({"click", "onnxruntime", "trainer"})


def test_the_console_needs_numpy_only_for_a_model():
    names = ["actions", "calibrate", "export", "fleet", "records", "status", "wiring"]
    commands = ", ".join(f"edge.console.commands.{name}" for name in names)
    assert "numpy" not in modules_after(f"import edge.console.cli, {commands}")
