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


def test_the_types_that_the_console_reads_import_no_numpy():
    modules = modules_after(
        "import edge.monitor.verdict, edge.monitor.events, edge.monitor.sensors, edge.monitor.plan.output"
    )
    assert "numpy" not in modules
