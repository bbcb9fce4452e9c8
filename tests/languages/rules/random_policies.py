"""This module makes random rules that use the whole language, random edits to them, and rows of any shape."""

FIELDS = [
    *("action.kind", "action.amount", "action.paths", "action.target", "action", "run.remit", "x", "x.y"),
    *("run.remit.grants", "run.remit.autonomy", "run.requested_by.manager", "x.y.a.b.c.d.e.f"),
]
CONSTANTS = ["null", "true", "false", "0", "1", "100", "100.5", '""', '"pay"', '"read"', '"a/*"', '"é\\n"']
VALUES = [
    *(
        None,
        True,
        False,
        0,
        1,
        1.0,
        99,
        100,
        100.5,
        5000,
        -3,
        2**53 + 1,
        10**30,
        "",
        "100",
        "pay",
        "read",
        "é\n",
    ),
    *(
        [],
        [1],
        [True],
        ["pay"],
        ["a/b", 3],
        [["pay"]],
        {},
        {"y": 1},
        {"y": {"a": {"b": {"c": {"d": {"e": {"f": 1}}}}}}},
    ),
]
PEOPLE = ['role("a")', 'role("admin")', 'user("pay")', "run.requested_by.manager", "x.y", "action.kind"]
RELATIONS = ["==", "!=", "<", "<=", ">", ">=", "in"]


def operand(rng, depth=2):
    roll = rng.random()
    if roll < 0.45:
        return rng.choice(FIELDS)
    if roll < 0.8 or not depth:
        return rng.choice(CONSTANTS)
    a, b = operand(rng, depth - 1), operand(rng, depth - 1)
    return rng.choice(
        [f"[{a}]", f"[{a}, {b}]", "[]", f"({a} + {b})", f"({a} - {b} + 1)", f"-{a}", f"({condition(rng, 0)})"]
    )


def condition(rng, depth=2):
    if depth and rng.random() < 0.7:
        parts = [condition(rng, depth - 1) for _ in range(rng.randint(2, 3))]
        return rng.choice(["", "", "", "not "]) + f"({rng.choice([' and ', ' and ', ' or ']).join(parts)})"
    return rng.choice(
        [
            lambda: f"action.kind {rng.choice(['==', '==', '!='])} {rng.choice(CONSTANTS[-4:])}",
            lambda: f"action.kind in [{rng.choice(CONSTANTS)}, {rng.choice(CONSTANTS[-4:])}]",
            lambda: f"action.amount {rng.choice(RELATIONS)} {rng.choice(CONSTANTS[3:7])}",
            lambda: f"{operand(rng)} {rng.choice(RELATIONS)} {operand(rng)}",
            lambda: f"{rng.choice(['action.touches_path', 'run.remit.grants'])}({operand(rng, 0)})",
            lambda: operand(rng, 1),
        ]
    )()


def effect(rng):
    terms = f"-> approver: {rng.choice(PEOPLE)}, sla: {rng.choice(['4h', '24h', '1d'])}"
    escalating = f"{terms}, escalate_to: {rng.choice([*PEOPLE, 'reporting_line'])}"
    approvals = [f"require approval when {{}} {each}" for each in ("", terms, escalating)]
    return rng.choice(["deny when {}", "allow when {}", "allow when {}", *approvals])


def rules(rng):
    return [(effect(rng), condition(rng)) for _ in range(rng.randint(0, 7))]


def edited(rng, before):
    after = list(before)
    for _ in range(rng.randint(1, 3)):
        how = rng.choice(["insert", "delete", "move", "effect", "condition", "repeat"]) if after else "insert"
        old = None if how == "insert" else after.pop(rng.randrange(len(after)))
        new = {
            "insert": [(effect(rng), condition(rng))],
            "delete": [],
            "move": [old],
            "effect": [(effect(rng), old and old[1])],
            "condition": [(old and old[0], condition(rng))],
            "repeat": [old, old],
        }[how]
        for rule in new:
            after.insert(rng.randint(0, len(after)), rule)
    return after


def source(made):
    return "\n".join(form.format(text) for form, text in made)


def case(rng):
    """Returns a case in which each value is of its documented type four times in five."""

    def mostly(*usual):
        return rng.choice(usual if rng.random() < 0.8 else VALUES)

    def fields(**members):
        return mostly(*[{key: value for key, value in members.items() if rng.random() < 0.9}] * 4)

    action = fields(
        kind=mostly("pay", "read", "a/*"),
        amount=mostly(0, 1, 99.99, 100, 100.5, 101),
        paths=mostly([], ["a/b"], ["pay", "a/b/c"]),
        target=mostly("pay", None),
        writes_to_system_of_record=mostly(True, False),
    )
    remit = fields(grants=mostly([], ["pay"]), autonomy=mostly("autonomous", "supervised"))
    run = fields(remit=remit, requested_by=fields(manager=mostly("pay", "read", None)))
    return {"action": action, "run": run, "x": rng.choice(VALUES)}
