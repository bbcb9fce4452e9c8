// A search looks only at the values that the report shows. A whole id or a whole place finds its case too.

const TERM = /(?:[^\s"]|"[^"]*"?)+/g;
const FIELD_NAME = /^[\p{L}_][\p{L}\p{N}_.-]*$/u;
const JSON_TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|[{}]|[^\s,:[\]{}"]+/g;
// Signs between letters or digits are inside a word, so neither "run" nor "12" is a word of "run-12".
const LETTER = String.raw`[\p{L}\p{N}\p{M}_]`;
const WORD_START = String.raw`(?<!${LETTER}|${LETTER}[-./@:'+]|\d,(?=\d))`;
const WORD_END = String.raw`(?!${LETTER}|[-./@:'+]${LETTER}|(?<=\d),\d)`;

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

const folded = (text) => text.normalize().toLowerCase();

// Returns the texts by which a value is found. Money is also found by its digits or its currency alone.
const spellingsOf = (value) => (value.spellings ??= [value.plain, value.digits, value.currency].filter((text) => text !== undefined).map(folded));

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
    if (!isKnown(value)) return false;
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

class Term {
  constructor(typed, cards) {
    const [, name, value] = /^([^:"]+):(.*)$/s.exec(typed) ?? [];
    const isField = name && cards.some((card) => card.cases.fields.some((column) => holds(column, name)));
    this.typed = typed;
    this.whole = typed.replaceAll('"', "").toLowerCase();
    this.field = isField ? name : null;
    this.inEdit = !isField && name?.toLowerCase() === "edit" ? value.replaceAll('"', "").toLowerCase() : null;
    // Such a term may also be a value with a colon in it, and is searched as one.
    this.absentField = !isField && this.inEdit === null && FIELD_NAME.test(name ?? "") ? name : null;
    this.test = isField ? valueTest(value || "*", true) : valueTest(typed, false);
  }

  columnsOf(card) {
    return card.cases.fields.filter((column) => !this.field || holds(column, this.field));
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
    const mayBePlace = /:\d+$/.test(this.whole);
    return rows.filter(
      (row) =>
        tested.some(([matches, cells]) => matches[cells[row]]) ||
        cases.ids[row] === this.whole ||
        (mayBePlace && cases.place(row).toLowerCase() === this.whole),
    );
  }

  // Counts the item's cases in which the named field could not be looked at.
  withheldIn(card) {
    return Math.min(card.cases.count, ...this.columnsOf(card).map((column) => column.withheld));
  }
}

const termsOf = (text, cards) => (text.match(TERM) ?? []).map((typed) => new Term(typed, cards));

// Returns the name of each field that is searched, with how many cases show it unless all do.
function searchedFields(cards) {
  const total = sumOf(cards, (card) => card.cases.count);
  const byName = Map.groupBy(cards.flatMap((card) => card.cases.fields), (column) => column.name);
  return [...byName].map(([name, columns]) => {
    const shown = sumOf(columns, (column) => column.cells.length - column.withheld);
    return shown < total ? `${name} (in ${number(shown)} of ${counted(total, "case")})` : name;
  });
}

// Returns sentences on what the search could not look at, so that no answer reads as "it never happened".
function searchCaveats(terms, cards) {
  const finds = (term) => sumOf(cards, (card) => term.among(card, card.rows).length || term.names(card));
  const caveats = terms.flatMap((term) => {
    if (term.field) {
      const withheld = sumOf(cards, (card) => term.withheldIn(card));
      return withheld ? [`${term.field} is withheld in ${counted(withheld, "case")}, which may match too.`] : [];
    }
    if (term.inEdit !== null || cards.some((card) => card.matches.length) || finds(term)) return [];
    if (term.absentField) return [`This report does not show ${term.absentField}, so it cannot tell whether a case has that value.`];
    const wider = `*${term.typed.replace(/^\*|\*$/g, "")}*`;
    const partly = finds(new Term(wider, cards));
    return partly ? [`${term.typed} is part of a longer value in ${counted(partly, "case")}: search for ${wider}.`] : [];
  });
  const unsearched = cards.filter((card) => !card.cases.count && !terms.every((term) => term.names(card))).length;
  if (unsearched && terms.some((term) => term.inEdit === null)) {
    caveats.push(`Left out: ${counted(unsearched, "item")} without a recorded case to search.`);
  }
  return caveats;
}
