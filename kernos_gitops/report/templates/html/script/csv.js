// The matching cases are saved as CSV, in which a spreadsheet can take no text for a formula, a number or a date.

const FORMULA_SIGN = "[-=+@＝＋－＠]";
const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
const MISREAD = [
  new RegExp(String.raw`^[\s\p{C}]*${FORMULA_SIGN}|^[\t\r\n'(#]`, "u"),
  /^(?=.*\d)[-+\d\s.,:/%\p{Sc}]+(?:e[-+]?\d+|[ap]m?)?$/isu,
  new RegExp(String.raw`^(?=.*\d)[-\d\s.,/]*${MONTH}[-\d\s.,/]*$`, "is"),
  /^\s*(?:true|false)\s*$/i,
];
// Where a spreadsheet splits at semicolons it overlooks our quotes, so a cell can start inside a text.
const INNER_FORMULA = new RegExp(String.raw`([;\r\n])(?=[ \t"]*${FORMULA_SIGN})`, "gu");
const EXACT_DIGITS = 15;

const quoted = (text) => `"${text.replaceAll('"', '""')}"`;

function textCell(text) {
  const guarded = text.replace(INNER_FORMULA, "$1'");
  return quoted(MISREAD.some((pattern) => pattern.test(text)) ? `'${guarded}` : guarded);
}

// A spreadsheet would round a longer number.
const numberCell = (digits) => (digits.replace(/\D/g, "").length > EXACT_DIGITS ? quoted(`'${digits}`) : digits);

function valueCell(value) {
  if (!isKnown(value)) return `(${value.text})`;
  if (value.kind === "number") return numberCell(value.plain);
  return /^(?:true|false)$/.test(value.text) ? value.text : textCell(value.plain);
}

function amountCells(amount) {
  if (amount.kind === "withheld") return "(withheld),";
  if (amount.kind !== "money") return `${isKnown(amount) ? textCell(`(not money: ${amount.plain})`) : "(no amount)"},`;
  return `${numberCell(String(amount.number).replaceAll(",", ""))},${textCell(amount.currency)}`;
}

function csvLines(card, names) {
  const { cases, article } = card;
  const { id, set, category, state } = article.dataset;
  const item = [article.closest(".edit").dataset.title, id, set, category, state].map(textCell).join(",");
  const decisions = cases.decisions.values.map((words) => words.map(textCell).join(","));
  const corpora = cases.corpora.values.map(({ name }) => textCell(name));
  const amounts = cases.amounts.values.map(amountCells);
  const fields = names.map((name) => {
    const column = cases.searched.find((each) => each.name === name);
    const cells = column?.values.map(valueCell);
    return (row) => (column ? cells[column.cells[row]] : "(withheld)");
  });
  return card.matches.map((row) =>
    [
      item,
      textCell(cases.ids[row]),
      corpora[cases.corpora.cells[row]],
      cases.lines[row],
      cases.corpus(row).removed,
      decisions[cases.decisions.cells[row]],
      amounts[cases.amounts.cells[row]],
      ...fields.map((cell) => cell(row)),
    ].join(","),
  );
}

function saveCsv(cards) {
  const shown = cards.filter((card) => card.matches.length);
  const names = [...new Set(shown.flatMap((card) => card.cases.others.map((column) => column.name)))];
  const ours = ["Edit", "Item", "Set", "Direction", "Item's review", "Case", "Corpus", "Line", "Removed"];
  const head = [...ours, "Before", "After", "Rule before", "Rule after", "Amount", "Currency", ...names];
  const lines = [head.map(textCell).join(","), ...shown.flatMap((card) => csvLines(card, names))];
  // Excel reads a file as UTF-8 only if it starts with a byte order mark.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv;charset=utf-8" });
  const link = element("a", { href: URL.createObjectURL(file), download: byId("save").dataset.file });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
