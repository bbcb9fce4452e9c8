// A search looks only at the values that the report shows. A whole id or a whole place finds its case too.

const TERM = /(?:[^\s"]|"[^"]*"?)+/g;
const DOUBLE_QUOTE = /["“”„‟«»＂]/g;
const IN_SINGLE_QUOTES = /(?<=^|[\s:])[‘‚](.*?)[’‘](?=\s|$)/g;
const COMPARISON = /[<>≤≥]=?(?:[-$€£]?\d|$)|:[\d,.]+(?:\.\.|[-–])[\d,.]+$/;
const FIELD_NAME = /^[\p{L}_][\p{L}\p{N}_.-]*$/u;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|[{}]|[^\s,:[\]{}"]+/g;
// Signs between letters or digits are inside a word, so neither "run" nor "12" is a word of "run-12" or "run--12".
// An ellipsis and the "://" of an address stand between words.
const SIGNS = String.raw`(?!\.\.\.|://)[-./@:'+]{1,8}`;
const LETTER = String.raw`[\p{L}\p{N}\p{M}_]`;
const WORD_START = String.raw`(?<!${LETTER}|${LETTER}${SIGNS}|\d,(?=\d))`;
const WORD_END = String.raw`(?!${LETTER}|${SIGNS}${LETTER}|(?<=\d),\d)`;

// Returns the single values in a list or an object, each with the dotted path that leads to it, such as ".id".
function leavesOf(value) {
  if (value.kind !== "json") return [];
  if (value.leaves) return value.leaves;
  const keys = [];
  value.leaves = [];
  for (const [token, string, colon] of value.plain.matchAll(JSON_TOKEN)) {
    if (token === "{") keys.push("");
    else if (token === "}") keys.pop();
    else if (colon) keys[keys.length - 1] = `.${JSON.parse(string)}`;
    else {
      const leaf = string ? readValue(string) : { kind: "number", plain: token, number: Decimal.read(token) };
      value.leaves.push({ ...leaf, path: keys.join("") });
    }
  }
  return value.leaves;
}

const folded = (text) => text.normalize().toLowerCase().replace(/[‘’]/g, "'");
const unquoted = (text) => text.replace(DOUBLE_QUOTE, "");

// Returns the texts by which a value is found. Money is also found by its digits or its currency alone.
// Typed quotes only group words, so a value is also found without its own.
function spellingsOf(value) {
  if (value.spellings) return value.spellings;
  const texts = [value.plain, value.digits, value.currency].filter((text) => text !== undefined).map(folded);
  return (value.spellings = [...new Set([...texts, unquoted(texts[0])])]);
}

// Returns a test of values. It wants a whole word or, if `entire`, the whole value. A star opens either end.
function valueTest(typed, entire) {
  const [, openStart, inner, openEnd] = /^(\*?)(.*?)(\*?)$/s.exec(typed);
  const words = folded(inner.replaceAll('"', ""));
  const escaped = words.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&");
  const pattern = (start, end) => new RegExp((openStart ? "" : start) + escaped + (openEnd ? "" : end), "u");
  const whole = pattern("^", "$");
  const inText = entire || !words ? whole : pattern(WORD_START, WORD_END);
  const decimal = openStart || openEnd ? null : Decimal.read(words);
  const test = (value) => {
    if (!isKnown(value)) return entire && (folded(typed) === value.kind || (words === "no amount" && words === value.text));
    // An invisible character is shown as an escape, and can be typed as that.
    if (entire && words.includes("\\") && folded(unquoted(value.text ?? "")) === words) return true;
    if (value.kind === "json") return leavesOf(value).some(test);
    if (decimal && value.number) return decimal.compare(value.number) === 0;
    // The pattern is far slower than `includes`, and there may be 100,000 values.
    return spellingsOf(value).some((text) => text.includes(words) && (value.kind === "text" ? inText : whole).test(text));
  };
  return test;
}

// A field is named by its dotted path, or by the end of that.
const isCalled = (path, name) => `.${path}`.toLowerCase().endsWith(`.${name.toLowerCase()}`);

// Returns what a value holds of the named field: itself, or parts of it if it is an object that is shown whole.
const partsCalled = (name, column, value) =>
  isCalled(column.name, name) ? [value] : leavesOf(value).filter((leaf) => isCalled(column.name + leaf.path, name));

const holds = (column, name) => column.values.some((value) => partsCalled(name, column, value).length);

// An object that is shown whole also shows that a field inside it is missing.
const covers = (column, name) => holds(column, name) || name.toLowerCase().startsWith(`${column.name.toLowerCase()}.`);

// A corpus is named by its path, or by the end of that.
const endsPath = (path, end) => `/${path}`.toLowerCase().endsWith(`/${end}`);

const ROW_PARTS = ["before", "after", "place", "case"];

class Term {
  constructor(typed, cards) {
    const [, name = "", value = ""] = /^([^:"]+):(.*)$/s.exec(typed) ?? [];
    const called = name.toLowerCase();
    this.typed = typed;
    this.whole = unquoted(typed).toLowerCase();
    this.value = unquoted(value).toLowerCase();
    this.field = name && cards.some((card) => card.cases.searched.some((column) => covers(column, name))) ? name : null;
    this.part = ROW_PARTS.includes(called) ? called : null;
    this.inEdit = !this.field && called === "edit" ? this.value : null;
    const [, corpus] = /^(.+):\d+$/s.exec(this.whole) ?? [];
    this.isPlace = Boolean(corpus) && cards.some((card) => card.cases.corpora.values.some((each) => endsPath(each.name, corpus)));
    const isNamed = this.field || this.part;
    // Such a term may also be a value with a colon in it, and is searched as one.
    const mayBeField = !isNamed && !this.isPlace && this.inEdit === null && !/\.jsonl(?:\.\w+)?$/.test(called);
    this.absentField = mayBeField && FIELD_NAME.test(name) ? name : null;
    this.test = isNamed ? valueTest(value || "*", true) : valueTest(typed, false);
    this.wordTest = valueTest(value || "*", false);
  }

  columnsOf(card) {
    if (this.field) return card.cases.searched.filter((column) => covers(column, this.field));
    return this.part ? [] : card.cases.searched.filter((column) => column !== card.cases.currencies || card.cases.others.includes(column));
  }

  // Returns a test of whether a row's decision, place or id is the one that the term names.
  partTest(cases) {
    const side = cases.sides.find((column) => column.name.toLowerCase() === this.part);
    if (side) {
      const matches = side.values.map(this.wordTest);
      return (row) => matches[side.cells[row]];
    }
    if (!this.part) return (row) => cases.ids[row] === this.whole || (this.isPlace && endsPath(cases.place(row), this.whole));
    if (this.part === "case") return (row) => cases.ids[row] === this.value;
    const isThere = (text) => endsPath(text, this.value) || this.test({ kind: "text", plain: text });
    return (row) => cases.ids[row] === this.value || isThere(cases.place(row)) || isThere(cases.corpus(row).name);
  }

  // Whether the term names the item itself, and so all its cases.
  names(card) {
    return this.inEdit === null ? card.ids.includes(this.whole) : card.text.includes(this.inEdit);
  }

  // Returns those of the item's rows that match.
  among(card, rows) {
    if (this.names(card)) return rows;
    if (this.inEdit !== null) return [];
    const { cases } = card;
    const passes = (column, value) => (this.field ? partsCalled(this.field, column, value).some(this.test) : this.test(value));
    const tested = this.columnsOf(card).map((column) => [column.values.map((value) => passes(column, value)), column.cells]);
    const hasPart = this.partTest(cases);
    return rows.filter((row) => tested.some(([matches, cells]) => matches[cells[row]]) || hasPart(row));
  }

  // Counts the item's cases in which the named field could not be looked at.
  withheldIn(card) {
    const columns = this.columnsOf(card);
    return sumOf(card.rows, (row) => columns.every((column) => column.at(row).kind === "withheld"));
  }
}

function termsOf(text, cards) {
  const straight = text.replace(IN_SINGLE_QUOTES, '"$1"').replace(DOUBLE_QUOTE, '"');
  return (straight.match(TERM) ?? []).map((typed) => new Term(typed, cards));
}

// Returns the name of each field that is searched, with how many cases do not withhold it unless none does.
function searchedFields(cards) {
  const total = sumOf(cards, (card) => card.cases.count);
  const byName = Map.groupBy(cards.flatMap((card) => card.cases.searched), (column) => column.name);
  const drawn = new Set(cards.flatMap((card) => card.cases.fields));
  return [...byName].flatMap(([name, columns]) => {
    if (!columns.some((column) => drawn.has(column) || column.values.some(isKnown))) return [];
    const shown = sumOf(columns, (column) => column.cells.length - column.withheld);
    return shown < total ? `${name} (in ${number(shown)} of ${counted(total, "case")})` : name;
  });
}

// Returns the field that `--show` would have to add for a term to search every case, if there is one.
function wantedField(term, cards) {
  const columns = term.field ? cards.flatMap((card) => term.columnsOf(card)) : [];
  return term.absentField ?? columns.find((column) => column.withheld)?.name;
}

// Returns sentences on the cases in which a named field could not be looked at.
function fieldCaveats(term, cards) {
  // Each policy language has its own path for money, so the other's is absent rather than withheld.
  const [, money] = /^(?:action|payment)\.(amount|currency)$/i.exec(term.field) ?? [];
  const isElsewhere = (card) => Boolean(money) && !term.columnsOf(card).some((column) => holds(column, term.field));
  const elsewhere = sumOf(cards.filter(isElsewhere), (card) => card.cases.count);
  const withheld = sumOf(cards.filter((card) => !isElsewhere(card)), (card) => term.withheldIn(card));
  return [
    withheld && `${term.field} is withheld in ${counted(withheld, "case")}, which may match too.`,
    elsewhere && `The ${money} has another path in ${counted(elsewhere, "case")}: search for ${term.typed.replace(/^\w+\./, "")}.`,
  ].filter(Boolean);
}

// Returns sentences on what the search could not look at, so that no answer reads as "it never happened".
function searchCaveats(terms, cards) {
  const finds = (term) => sumOf(cards, (card) => term.among(card, card.rows).length || term.names(card));
  const caveats = terms.flatMap((term) => {
    if (term.inEdit !== null) return [];
    const findsNothing = !cards.some((card) => card.matches.length) && !finds(term);
    if (findsNothing && COMPARISON.test(term.typed)) {
      return ["A search does not compare numbers. For a range of amounts, use the filters “Amount from” and “Amount up to”."];
    }
    if (term.field && !term.part) return fieldCaveats(term, cards);
    if (!findsNothing || term.part) return [];
    if (term.isPlace) return [`No case that flips is at ${term.typed}.`];
    if (term.absentField) return [`This report does not show ${term.absentField}, so it cannot tell whether a case has that value.`];
    const wider = `*${term.typed.replace(/^\*|\*$/g, "")}*`;
    const partly = finds(new Term(wider, cards));
    return partly ? [`${term.typed} is part of a longer value in ${counted(partly, "case")}: search for ${wider}.`] : [];
  });
  const unsearched = cards.filter((card) => !card.cases.count && !terms.every((term) => term.names(card))).length;
  if (unsearched && terms.some((term) => term.inEdit === null)) {
    caveats.push(`Left out: ${counted(unsearched, "item")} without a recorded case to search.`);
  }
  return [...new Set(caveats)];
}
