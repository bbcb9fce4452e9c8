"""The forge is tested through the gate, so these tests share its fixtures."""

from tests.gate.conftest import approval, approved, gate, hub, ids, local_report, pull, start  # noqa: F401
