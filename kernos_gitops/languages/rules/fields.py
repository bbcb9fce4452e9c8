"""These are the fields that the kernel documents. Any may be missing or null, and others may exist."""

from kernos_gitops.core.values import FieldPath

KIND: FieldPath = ("action", "kind")
AMOUNT: FieldPath = ("action", "amount")
CURRENCY: FieldPath = ("action", "currency")
WRITES: FieldPath = ("action", "writes_to_system_of_record")
AUTONOMY: FieldPath = ("run", "remit", "autonomy")
MANAGER: FieldPath = ("run", "requested_by", "manager")
REQUESTER_ROLE: FieldPath = ("run", "requested_by", "role")

AUTONOMIES = ("observe", "propose", "supervised", "autonomous")

DOCUMENTED: dict[FieldPath, type] = {
    KIND: str,
    AMOUNT: float,
    CURRENCY: str,
    WRITES: bool,
    ("action", "summary"): str,
    ("action", "idempotency_key"): str,
    ("action", "target"): str,
    ("action", "data_classes"): list,
    ("action", "paths"): list,
    ("run", "id"): str,
    ("run", "department"): str,
    ("run", "workflow"): str,
    ("run", "bundle", "name"): str,
    ("run", "bundle", "version"): str,
    AUTONOMY: str,
    ("run", "remit", "tools"): list,
    ("run", "remit", "scopes"): list,
    ("run", "remit", "grants"): list,
    ("run", "requested_by", "id"): str,
    REQUESTER_ROLE: str,
    MANAGER: str,
}
"""This gives the type of each field. Every list holds strings."""

TYPE_NAMES: dict[type, str] = {
    type(None): "null",
    bool: "a bool",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}
