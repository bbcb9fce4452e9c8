"""CSV as spreadsheets save it gives the cases of a clean file, or an error that names the cause."""

import csv
import io
import random

import pytest

from tests.support.importing import run_import

MAP = """\
fields:
  action.kind: {value: payment.issue}
  action.target: {column: Supplier Name}
  action.id: {column: Invoice}
  action.amount: {column: Amount, as: number}
"""
CLEAN = "Invoice,Supplier Name,Amount\n007,Müller & Co,1250.5\n008,Acme,96\n"
CASES = [
    {"action": {"kind": "payment.issue", "target": "Müller & Co", "id": "007", "amount": 1250.5}},
    {"action": {"kind": "payment.issue", "target": "Acme", "id": "008", "amount": 96}},
]
AMOUNT = "fields:\n  action.amount: {column: Amount, as: number}\n"


def read(folder, text, *options, map=MAP):
    return run_import(folder, text, "csv", *options, map=map, name="export.csv")


def amounts(folder, values, *options):
    rows = "".join(f'{number};"{value}"\n' for number, value in enumerate(values))
    done = read(folder, f"Row;Amount\n{rows}", *options, map=AMOUNT)
    return done.said if done.code else [case["action"]["amount"] for case in done.cases]


SAVED = {
    "clean": CLEAN,
    "a byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR alone": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "a title": 'Payments, March\n"Amount",in euros\n,,\n' + CLEAN,
    "a title with a stray quote": '"Payments" for March\n\n' + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n , ,\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1250.5", "1.250,50"),
    "Excel's line on the separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "quoted thousands": CLEAN.replace("1250.5", '"1,250.50"'),
    "another letter case and spaces": CLEAN.replace(
        "Invoice,Supplier Name,", " INVOICE , supplier\xa0 name,"
    ),
    "a header on two lines": CLEAN.replace("Supplier Name", '"Supplier\nName"'),
    "empty columns around": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "two exports joined": CLEAN.replace("008", "\ufeffInvoice,Supplier Name,Amount\n008"),
    "a second export with other columns": CLEAN.replace(
        "008,Acme,96", "Amount,Note,invoice,Supplier Name\n96,late,008,Acme"
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_saved_file_gives_the_cases_of_a_clean_one(tmp_path, way):
    done = read(tmp_path, SAVED[way])
    assert done.cases == CASES, done.said
    assert "warning" not in done.said


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_its_option(tmp_path, encoding):
    refused = read(tmp_path, CLEAN.encode(encoding))
    assert refused.code == 2
    assert f"export.csv:{2 if encoding == 'cp1252' else 1}: the file is not UTF-8" in refused.said
    assert "--encoding" in refused.said
    assert read(tmp_path, CLEAN.encode(encoding), "--encoding", encoding).cases == CASES


def test_an_unknown_encoding_is_refused(tmp_path):
    for name in ("ansi-ish", "base64"):
        assert "is not a known encoding" in read(tmp_path, CLEAN, "--encoding", name).said


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["1,234", "1,234.50"], [1234, 1234.5]),
        (["1,234", "12", "0,5"], [1.234, 12, 0.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["1 234,5", "1\u202f000"], [1234.5, 1000]),
        (["1'234.50", "12,34,567.00"], [1234.5, 1234567]),
        (["$1,200.00", "-$5", "(7.5)", "8-", "\u22129", "3 €", "$ -"], [1200, -5, -7.5, -8, -9, 3, 0]),
        (["0.125", "1.5E+3", ".5", "007"], [0.125, 1500, 0.5, 7]),
        (["9007199254740993"], [9007199254740993]),
    ],
)
def test_a_column_shows_its_own_decimal_mark(tmp_path, written, meant):
    assert amounts(tmp_path, written) == meant


def test_a_column_that_reads_two_ways_is_named_with_the_option_that_settles_it(tmp_path):
    said = amounts(tmp_path, ["5", "1,234", "2,500"])
    assert "export.csv:3: the numbers in `Amount` can be read two ways" in said
    assert "--decimal point to read it as 1234, or --decimal comma for 1.234" in said
    assert amounts(tmp_path, ["1,234"], "--decimal", "point") == [1234]
    assert amounts(tmp_path, ["1,234"], "--decimal", "comma") == [1.234]


def test_rows_that_wait_for_the_decimal_mark_keep_their_order_past_what_memory_holds(tmp_path):
    waiting = [f"{n % 900 + 1},500" for n in range(40_000)]
    assert amounts(tmp_path, [*waiting, "0.5"]) == [*(int(n.replace(",", "")) for n in waiting), 0.5]


@pytest.mark.parametrize("value", ["n/a", "12%", "1,23,4", "NaN", "inf", "1e999", "1_000", "--5", "1$2", "٣"])
def test_what_is_no_number_is_refused(tmp_path, value):
    assert f"export.csv:2: `{value}` in `Amount` is not a number" in amounts(tmp_path, [value])


def test_a_column_with_both_decimal_marks_is_refused(tmp_path):
    said = amounts(tmp_path, ["1.5", "2,5"])
    assert "export.csv:3: `2,5` in `Amount` is not a number with a decimal point" in said
    assert "`1.5` on line 2" in said


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN + "009,Acme,1,250\n", ":4: the row has 4 cells, and the header has 3"),
        (CLEAN.replace("Amount", "Amount,") + "009,Acme,1,250\n", ":4: the row has 4 cells"),
        (CLEAN + "Invoice,Supplier Name\n", ":4: the header has no column `Amount`"),
        (CLEAN + "Total,,1346.5\nExported today,,\n", ":4: the row looks like a total"),
        (CLEAN + "009,Acme\n", ":4: the row has 2 cells, and the header has 3"),
        (CLEAN + '009,"Acme,5\n010,B,6\n', ":4: a quoted cell is never closed"),
        (CLEAN + '009,"Ac"me,5\n', ":4: a quoted cell goes on after its closing quote"),
        (CLEAN + "Total,,1346.5\n\n", ":4: the row looks like a total"),
        (CLEAN.replace("Amount", "Amuont"), ":1: the header has no column `Amount`"),
        (CLEAN.replace("Amount", "Amount,Amount"), ":1: the header has 2 columns named `Amount`"),
        (CLEAN + '"a\nb",Acme,5\n009,Acme,x\n', ":6: `x` in `Amount` is not a number"),
        (CLEAN + "9," + "x" * (1 << 20) + ",5\n", ":4: the line is longer than the limit of 1 MiB"),
        ("Invoice,Supplier Name,Amount\n", ": no row was found"),
        ("", ": no row was found"),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, words):
    done = read(tmp_path, text)
    assert (done.code, f"export.csv{words}" in done.said) == (2, True), done.said


@pytest.mark.parametrize("row", [",,1346.5", "Subtotal,1,5", ",Acme Total,96", "Total,2,1346.5", "Pending,,"])
def test_a_row_that_looks_like_no_action_gets_a_warning_unless_the_map_leaves_it_out(tmp_path, row):
    text = CLEAN.replace("008", f"{row}\n008")
    assert "export.csv:3: this row looks like a total, a title or a header" in read(tmp_path, text).said
    done = read(tmp_path, text, map=MAP + "where: starts_with(Invoice, '0')")
    assert (done.cases, "warning" in done.said) == (CASES, False)


def test_a_filter_settles_whether_a_total_is_an_action(tmp_path):
    text = CLEAN + "Total,,5\n"
    assert read(tmp_path, text, map=MAP + "where: Invoice != 'Total'").cases == CASES
    assert len(read(tmp_path, text, map=MAP + "where: Amount").cases) == 3


def test_the_title_of_a_further_header_is_left_out_with_a_warning(tmp_path):
    done = read(tmp_path, CLEAN.replace("008", "April\n\nInvoice,Supplier Name,Amount\n008"))
    assert done.cases == CASES
    assert "export.csv:3: this row was left out, as the title of the header below it" in done.said


def test_ordinary_rows_are_not_taken_for_headers_or_totals(tmp_path):
    text = "user,action,object,error\nLump sum,update,user,action\ncat,delete,order,\n"
    done = read(tmp_path, text, map="fields: {kind: action}")
    assert (done.cases, "warning" in done.said) == ([{"kind": "update"}, {"kind": "delete"}], False)
    done = read(tmp_path, "kind,error\npay,\n", map="fields: {kind: kind}\nwhere: '!error'")
    assert (done.cases, "warning" in done.said) == ([{"kind": "pay"}], False)


def test_a_filter_reads_numbers_as_a_field_does(tmp_path):
    over = MAP + "where: to_number(Amount) > `100`"
    assert read(tmp_path, CLEAN.replace("1250.5", '"1,250.50"'), map=over).cases == CASES[:1]
    either = CLEAN.replace("1250.5", "1.250")
    assert "`1.250` can be read two ways; pass --decimal" in read(tmp_path, either, map=over).said
    assert read(tmp_path, either, "--decimal", "comma", map=over).cases[0]["action"]["amount"] == 1250
    assert "text is compared with a number" in read(tmp_path, CLEAN, map=MAP + "where: Amount > `100`").said


def test_an_export_needs_a_map_and_a_workbook_is_not_csv(tmp_path):
    assert "--from csv needs a map" in read(tmp_path, CLEAN, map=None).said
    assert "save its sheet as CSV" in run_import(tmp_path, b"PK\x03\x04", "csv", map=MAP, name="a.xlsx").said


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_any_text_survives_a_round_trip(tmp_path, delimiter):
    chance, text = random.Random(16), io.StringIO()
    cells = [["x" + "".join(chance.choices(',;\t|"\n é=0', k=6)) + "x" for _ in "abc"] for _ in range(300)]
    csv.writer(text, delimiter=delimiter).writerows([list("abc"), *cells])
    done = read(tmp_path, text.getvalue(), map="fields: {a: a, b: b, c: c}")
    assert [list(case.values()) for case in done.cases] == cells
