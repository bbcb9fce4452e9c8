// An item's recorded cases are held by column, as case_table.py writes them. A case is an index into each column.

const inOrder = new Intl.Collator("en", { numeric: true }).compare;
const KINDS_IN_ORDER = ["money", "number", "text", "json", "missing", "withheld"];

// A value has a kind, the text that the page shows, and `plain`, which is a string without its quotes and escapes.
function readValue(written) {
  if (written === null) return { kind: "withheld", text: "withheld" };
  if (written === false) return { kind: "missing", text: "no amount" };
  if (written === "missing") return { kind: "missing", text: "missing" };
  if (typeof written === "object") {
    const { prefix, digits, suffix, unit } = written;
    const [text, currency] = [prefix + digits + suffix, (prefix + suffix).trim()];
    return { kind: "money", text, plain: text, number: Decimal.read(digits), currency, prefix, digits, suffix, unit };
  }
  const text = printable(written);
  if (written.startsWith('"')) return { kind: "text", text, plain: JSON.parse(written) };
  const decimal = Decimal.read(written);
  return { kind: decimal ? "number" : "json", text, plain: written, number: decimal };
}

const isKnown = (value) => value.plain !== undefined;

function compareValues(one, other) {
  if (one.kind !== other.kind) return KINDS_IN_ORDER.indexOf(one.kind) - KINDS_IN_ORDER.indexOf(other.kind);
  if (one.currency !== other.currency) return one.currency < other.currency ? -1 : 1;
  return one.number ? one.number.compare(other.number) : inOrder(one.text, other.text);
}

class Column {
  constructor(name, values, cells) {
    this.name = name;
    this.values = values;
    this.cells = cells;
    this.withheld = sumOf(cells, (cell) => values[cell].kind === "withheld");
  }

  at(row) {
    return this.values[this.cells[row]];
  }

  // Returns a comparison of two cases. Those without a value come last in either direction.
  comparison(direction) {
    if (!this.ranks) {
      const sorted = [...this.values.keys()].sort((a, b) => compareValues(this.values[a], this.values[b]));
      this.ranks = new Uint32Array(sorted.length);
      sorted.forEach((index, rank) => {
        const previous = sorted[rank - 1];
        const isTied = rank && !compareValues(this.values[previous], this.values[index]);
        this.ranks[index] = isTied ? this.ranks[previous] : rank;
      });
    }
    const known = (row) => isKnown(this.at(row));
    return (a, b) => known(b) - known(a) || direction * (this.ranks[this.cells[a]] - this.ranks[this.cells[b]]);
  }
}

// An amount is shown with its currency, so that field is known also where no rule reads it.
function currencyColumn(name, amounts, recorded) {
  const [values, indexes] = [[], new Map()];
  const written = amounts.values.map(({ unit }) => {
    if (!unit) return null;
    // A currency that is not a string, such as the number 840, is called "currency 840".
    return unit.currency === null ? "missing" : (/^currency (-?[\d.]+)$/.exec(unit.currency)?.[1] ?? JSON.stringify(unit.currency));
  });
  const cells = amounts.cells.map((cell, row) => {
    const own = recorded?.at(row);
    const key = own && own.kind !== "withheld" ? own.written : written[cell];
    if (!indexes.has(key)) indexes.set(key, values.push(readValue(key)) - 1);
    return indexes.get(key);
  });
  return new Column(name, values, cells);
}

class Cases {
  constructor({ ids, corpora, lines, decisions, fields, amountField, amounts }) {
    Object.assign(this, { ids, corpora, lines, decisions });
    const column = (name, { values, cells }) => new Column(name, values.map((written) => Object.assign(readValue(written), { written })), cells);
    const side = (name, index) => {
      const texts = [...new Set(decisions.values.map((words) => words[index]))];
      const cells = decisions.cells.map((cell) => texts.indexOf(decisions.values[cell][index]));
      return new Column(name, texts.map((text) => ({ kind: "text", text, plain: text })), cells);
    };
    this.sides = [side("Before", 0), side("After", 1)];
    this.amounts = column(amountField, amounts);
    const recorded = fields.map(([name, cells]) => column(name, cells));
    const currencyField = amountField.replace(/amount$/, "currency");
    this.currencies = currencyColumn(currencyField, this.amounts, recorded.find(({ name }) => name === currencyField));
    this.others = recorded.map((each) => (each.name === currencyField ? this.currencies : each));
    // A search looks in all of `searched`, and a table draws only `fields`.
    this.searched = ids.length ? [...new Set([this.amounts, this.currencies, ...this.others])] : [];
    this.fields = amounts.values.some(Boolean) ? [this.amounts, ...this.others] : this.others;
  }

  static of(article) {
    const none = { values: [], cells: [] };
    const empty = { ids: [], corpora: none, lines: [], decisions: none, fields: [], amountField: "", amounts: none };
    const data = article.querySelector("script");
    return new Cases(data ? JSON.parse(data.textContent) : empty);
  }

  get count() {
    return this.ids.length;
  }

  corpus(row) {
    return this.corpora.values[this.corpora.cells[row]];
  }

  place(row) {
    return `${this.corpus(row).name}:${this.lines[row]}`;
  }

  money(rows) {
    return rows.map((row) => this.amounts.at(row)).filter((amount) => amount.kind === "money");
  }
}
