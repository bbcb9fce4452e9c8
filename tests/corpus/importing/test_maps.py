"""A map names the fields of a case, joins a call with earlier results, and says what it never found."""

import pytest

from tests.support.importing import KEY, answer, calls, conversation, run_import

JOIN = """\
where: tool == 'cancel'
lookups:
  booking: {tool: get, by: id}
fields:
  action.cabin: lookups.booking.cabin
"""
LATEST = "where: tool == 'cancel'\nfields:\n  action.cabin: results.get.cabin\n"
PAY = [conversation(calls(("1", "pay", {"amount": 5, "iban": "secret"})), user="ann")]


def looked_up(call_id, booking, result):
    return calls((call_id, "get", {"id": booking})), answer(call_id, result)


def cancel(booking):
    return calls(("c", "cancel", {"id": booking}))


def cabins(done):
    assert done.code == 0, done.said
    return [case["action"].get("cabin") for case in done.cases]


def value(folder, written, conversion, env=None):
    done = run_import(
        folder, [{"a": written}], "json", map=f"fields:\n  b: {{path: a, as: {conversion}}}", env=env
    )
    return done.said if done.code else done.cases[0]["b"]


def test_only_the_named_fields_and_the_kind_are_written(tmp_path):
    fields = (
        "fields:\n  action.amount: args.amount\n  action.currency: {value: USD}\n  run.by: conversation.user"
    )
    done = run_import(tmp_path, PAY, "openai", map=fields)
    assert done.cases == [{"action": {"kind": "pay", "amount": 5, "currency": "USD"}, "run": {"by": "ann"}}]
    assert done.said == "Wrote 1 case to out.jsonl:\n  1  pay\n"


def test_without_a_map_it_warns_of_personal_data(tmp_path):
    done = run_import(tmp_path, PAY, "openai")
    assert done.cases == [{"action": {"kind": "pay", "args": {"amount": 5, "iban": "secret"}}}]
    assert "arguments may hold personal data" in done.said


def test_a_tools_own_fields_take_the_place_of_common_ones(tmp_path):
    log = [conversation(calls(("1", "pay", {"n": 5}), ("2", "read", {"n": 6})))]
    text = (
        "fields:\n  action.n: args.n\ntools:\n  pay:\n    action.n: {value: 0}\n    action.kind: {value: p}"
    )
    assert run_import(tmp_path, log, "openai", map=text).cases == [
        {"action": {"kind": "p", "n": 0}},
        {"action": {"kind": "read", "n": 6}},
    ]


def test_a_map_can_make_the_cases_of_a_constraint_policy(tmp_path):
    done = run_import(tmp_path, PAY, "openai", map="fields:\n  action: tool\n  payment.amount: args.amount")
    assert done.cases == [{"action": "pay", "payment": {"amount": 5}}]
    assert "1  pay" in done.said


def test_a_lookup_takes_the_result_for_the_same_argument_and_results_the_latest(tmp_path):
    both = *looked_up("1", 7, {"cabin": "economy"}), *looked_up("2", "8", {"cabin": "business"})
    log = [conversation(*both, cancel("7"), cancel("8"), cancel("9"))]
    joined = run_import(tmp_path, log, "openai", map=JOIN)
    assert cabins(joined) == ["economy", "business", None]
    assert "action.cabin is in 2 of 3" in joined.said
    assert "`where` left out 2 records" in joined.said
    latest = run_import(tmp_path, log, "openai", map=LATEST)
    assert cabins(latest) == ["business"] * 3
    assert "for 2 calls of `cancel`, the latest result of `get` is about another `id`" in latest.said


@pytest.mark.parametrize("text", [JOIN, LATEST])
def test_a_result_counts_only_before_the_call_and_in_its_conversation(tmp_path, text):
    found = looked_up("1", "A", {"cabin": "economy"})
    in_one_turn = calls(("1", "get", {"id": "A"}), ("2", "cancel", {"id": "A"})), found[1]
    log = [
        conversation(*found, cancel("A")),
        conversation(cancel("A"), *found),
        conversation(*in_one_turn),
        conversation(*found, *looked_up("2", "A", "Error: not found"), cancel("A")),
    ]
    assert cabins(run_import(tmp_path, log, "openai", map=text)) == ["economy", None, None, None]


def test_a_lookup_may_match_arguments_of_other_names(tmp_path):
    log = [
        conversation(*looked_up("1", "A", {"cabin": "first"}), calls(("2", "cancel", {"ref": {"n": "A"}})))
    ]
    text = JOIN.replace("by: id", "by: {id: args.ref.n}")
    assert cabins(run_import(tmp_path, log, "openai", map=text)) == ["first"]


def test_it_names_the_fields_and_tools_that_were_never_found(tmp_path):
    text = "fields:\n  action.amount: args.amuont\n  a: sum(results.pey.n)\ntools:\n  payy:\n    b: args.b"
    done = run_import(tmp_path, PAY, "openai", map=text)
    assert done.cases == [{"action": {"kind": "pay"}}]
    assert "warning: map.yml:2: `action.amount` was never found: no record has `args.amuont`" in done.said
    assert "warning: map.yml:3: `a` was never found" in done.said
    assert "warning: map.yml:5: the tool `payy` was never called; did you mean `pay`?" in done.said


@pytest.mark.parametrize(
    ("written", "conversion", "meant"),
    [
        (" 12.50 ", "number", 12.5),
        (12.0, "integer", 12),
        ("Yes", "boolean", True),
        (0, "boolean", False),
        ("FALSCH", "boolean", False),
        ("a, b;c", "list", ["a", "b", "c"]),
        ('["a, b", 1]', "list", ["a, b", 1]),
        ("a, b/c", "list, separator: /", ["a, b", "c"]),
        (7, "list", [7]),
        (7.0, "text", "7"),
    ],
)
def test_a_value_is_converted(tmp_path, written, conversion, meant):
    found = value(tmp_path, written, conversion)
    assert (found, type(found)) == (meant, type(meant))


@pytest.mark.parametrize(
    ("written", "conversion", "words"),
    [
        (1.5, "integer", "1.5 in `a` is not an integer"),
        (True, "number", "`a` is a boolean, which cannot be read as number"),
        ("maybe", "boolean", "`maybe` in `a` is not a boolean"),
        ("['a']", "list", "`['a']` in `a` is not a list"),
        ({"id": 1}, "pseudonym", "`a` is an object, which cannot be read as pseudonym"),
    ],
)
def test_a_value_of_another_kind_is_refused(tmp_path, written, conversion, words):
    assert f"log.jsonl:1: {words}" in value(tmp_path, written, conversion, KEY)


def test_a_pseudonym_is_fixed_by_its_key_and_value(tmp_path):
    """The expected digits are the start of what `openssl dgst -sha256 -hmac KEY` prints for 17."""
    assert value(tmp_path, [17, "17", " 17 "], "pseudonym", KEY) == ["p_1cea21efe5a4d81c338fccef"] * 3
    assert (
        value(tmp_path, 17, "pseudonym", {"KERNOS_PSEUDONYM_KEY": "k" * 16}) != "p_1cea21efe5a4d81c338fccef"
    )


@pytest.mark.parametrize(("key", "state"), [("", "is not set"), ("short", "is shorter than 16 characters")])
def test_a_pseudonym_without_its_key_is_an_error(tmp_path, key, state):
    said = value(tmp_path, "ann", "pseudonym", {"KERNOS_PSEUDONYM_KEY": key})
    assert f"map.yml:2: `b` is a pseudonym, which needs a key, and $KERNOS_PSEUDONYM_KEY {state}" in said


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "a map must be a mapping"),
        ("feilds:\n  a: args.a", "did you mean `fields`?"),
        ("fields:\n  a: args.a\n  a: args.b", "map.yml:3"),
        ("fields:\n  a: args.a\n  a.b: args.b", "`a.b` overlaps `a`, on line 2"),
        ("fields:\n  a: USD", "a tool call has no `USD`"),
        ("fields:\n  a: 5", "write {value: ...}"),
        ("fields:\n  a: arguments.x", "did you mean `args`?"),
        ("fields:\n  action:\n    amount: args.amount", "write action.amount on the left"),
        ("fields:\n  a: {path: args.a, as: float}", "did you mean `number`?"),
        ("fields:\n  a: {path: args.a, As: pseudonym}", "did you mean `as`?"),
        ("fields:\n  a: {path: args.a, value: 1}", "exactly one of"),
        ("fields:\n  a: {value: 1, as: pseudonym}", "takes no `as`"),
        ("fields:\n  a: {column: A}", "a tool call has no columns"),
        ("fields:\n  a: args.a > 5", "put a number in backticks"),
        ("fields:\n  a: summ(args.a)", "did you mean `sum`?"),
        ("fields:\n  a: not_null(&tool)", "`&` only marks the expression of a function"),
        ("""fields:\n  a: '`"\\ud83d"`'""", "is not a JMESPath expression"),
        ("fields:\n  a:\n    path: args.a\n  as: pseudonym", "`as` belongs to a field"),
        ("fields:\n  a: args.a == false", "put it in backticks, as `false`"),
        ("fields:\n  a: lookups.x.y", "there is no lookup `x`"),
        ("fields:\n  a: '@'", "does not say which part it reads"),
        ("lookups: {x: {tool: t}}\nfields:\n  a: lookups.x", "a lookup needs `by`"),
    ],
)
def test_a_bad_map_is_refused_with_its_place_and_cure(tmp_path, text, words):
    done = run_import(tmp_path, PAY, "openai", map=text)
    assert (done.code, done.said.startswith("map.yml:"), words in done.said) == (2, True, True), done.said


def test_a_misspelt_key_in_a_sum_or_text_in_double_quotes_gets_a_warning(tmp_path):
    rows = [{"paid": [{"amount": 5}], "status": "void"}]
    text = 'where: status != "void"\nfields:\n  a: sum(paid[].amout)'
    said = run_import(tmp_path, rows, "json", map=text).said
    assert "map.yml:3: `a` is 0 or empty in every case" in said
    assert "`where` reads `void`, which no record has" in said
    assert "single quotes" in run_import(tmp_path, rows, "json", map=text.replace("!=", "==")).said


def test_a_function_may_take_an_expression(tmp_path):
    done = run_import(tmp_path, [{"n": [{"a": 1}, {"a": 3}]}], "json", map="fields:\n  a: max_by(n, &a).a")
    assert done.cases == [{"a": 3}]


def test_a_path_that_fails_on_a_record_names_that_record(tmp_path):
    done = run_import(tmp_path, PAY, "openai", map="fields:\n  a: sum(args.iban)")
    assert "log.jsonl:1: message 2: the path `sum(args.iban)` fails here" in done.said


def test_a_map_that_leaves_nothing_is_an_error(tmp_path):
    assert "left out every record" in run_import(tmp_path, PAY, "openai", map=JOIN).said


def test_the_rows_of_an_export_may_sit_inside_an_object(tmp_path):
    export, text = [{"data": [{"n": 1}, {"n": 2}]}], "fields:\n  action.amount: n"
    assert "--rows PATH" in run_import(tmp_path, export, "json", map=text).said
    done = run_import(tmp_path, export, "json", "--rows", "data", map=text)
    assert done.cases == [{"action": {"amount": 1}}, {"action": {"amount": 2}}]
