// The filters choose items and cases, and say in words what they kept and what they left out.

class Filters {
  constructor(cards) {
    this.cards = cards;
    this.terms = termsOf(byId("search").value, cards);
    this.choices = [...document.querySelectorAll("select.choice")].filter((select) => select.value);
    this.currency = byId("currency").value;
    const bounds = [byId("least"), byId("most")];
    [this.least, this.most] = bounds.map((input) => Decimal.read(input.value.trim()));
    this.unread = bounds.filter((input) => input.value.trim() && !Decimal.read(input.value.trim()));
    this.byAmount = Boolean(this.currency || this.least || this.most);
    this.keepsUnknown = byId("unknown").checked;
    this.isActive = Boolean(this.terms.length || this.choices.length || this.byAmount);
    // These count what passed every other filter, and could not be held against the range.
    this.apart = { missing: 0, withheld: 0, items: 0, foreign: 0 };
  }

  // Returns the item's matching cases, or null if the item is filtered out.
  select(card) {
    if (this.choices.some((select) => card.article.dataset[select.id] !== select.value)) return null;
    if (!card.cases.count) {
      if (!this.terms.every((term) => term.names(card))) return null;
      this.apart.items += 1;
      return !this.byAmount || this.keepsUnknown ? [] : null;
    }
    const found = this.terms.reduce((rows, term) => term.among(card, rows), card.rows);
    const rows = this.byAmount ? found.filter((row) => this.admits(card.cases.amounts.at(row))) : found;
    return rows.length ? rows : null;
  }

  admits(amount) {
    if (amount.kind !== "money") {
      this.apart[amount.kind === "withheld" ? "withheld" : "missing"] += 1;
      return this.keepsUnknown;
    }
    if (this.currency && amount.currency !== this.currency) {
      this.apart.foreign += 1;
      return false;
    }
    const { least, most } = this;
    return (!least || amount.number.compare(least) >= 0) && (!most || amount.number.compare(most) <= 0);
  }

  // Returns the counts, then whatever the reader must know to trust them.
  get outcome() {
    const caveats = searchCaveats(this.terms, this.cards);
    const unread = this.unread.map((input) => `“${input.value}” is not an amount, so it is ignored. Write it like 1,500.25.`);
    return [this.counts, ...unread, ...(this.byAmount ? this.amountCaveats : []), ...caveats].join(" ");
  }

  get counts() {
    const shown = this.cards.filter((card) => card.isShown);
    if (!shown.length) {
      const searchesFields = this.terms.some((term) => term.inEdit === null);
      return searchesFields
        ? "No flipped case matches in the fields that this report shows. Withheld fields were not searched."
        : "No item passes the filters.";
    }
    const [cases, total] = [sumOf(shown, (card) => card.matches.length), sumOf(this.cards, (card) => card.cases.count)];
    const amounts = shown.flatMap((card) => card.cases.money(card.matches));
    const others = cases - amounts.length;
    const totals = totalsOf(amounts);
    const worth = amounts.length ? `: ${totalsInWords(totals)}` : "";
    const rest = amounts.length && others ? `, plus ${counted(others, "case")} with no amount shown` : "";
    const items = `${number(shown.length)} of ${counted(this.cards.length, "item")}`;
    return `Showing ${items}, with ${number(cases)} of ${counted(total, "flipped case")}${worth}${rest}. ${otherTotalsInWords(totals)}`.trim();
  }

  get amountCaveats() {
    const { missing, withheld, items, foreign } = this.apart;
    const unknown = [
      missing && `${counted(missing, "case")} without an amount`,
      withheld && `${counted(withheld, "case")} with the amount withheld`,
      items && `${counted(items, "item")} without a recorded case`,
    ].filter(Boolean);
    const lead = this.keepsUnknown ? "Kept, since no amount rules them out" : "Left out";
    return [
      unknown.length && `${lead}: ${listed(unknown)}.`,
      foreign && `Left out: ${counted(foreign, "case")} in another currency.`,
    ].filter(Boolean);
  }

  // Returns the filters themselves, for a reader who cannot see the controls.
  get inWords() {
    const range = [this.least && `from ${this.least}`, this.most && `up to ${this.most}`, this.currency && `(${this.currency})`];
    return [
      this.terms.length && `search ${this.terms.map((term) => term.typed).join(" ")}`,
      ...this.choices.map((select) => `${select.dataset.name.toLowerCase()} ${select.value}`),
      this.byAmount && ["amount", ...range].filter(Boolean).join(" "),
    ].filter(Boolean).join("; ");
  }
}

function offerCurrencies(cards) {
  const totals = totalsOf(cards.flatMap((card) => card.cases.money(card.rows)));
  byId("currency").append(...totals.map(({ currency }) => element("option", { value: currency }, currency)));
  for (const label of document.querySelectorAll(".amount")) label.hidden = !totals.length;
  byId("currency").parentNode.hidden = totals.length < 2;
  if (totals.length === 1) for (const id of ["least", "most"]) byId(id).placeholder = totals[0].currency;
}

// A range is in one currency. Typing one picks the most common currency, and choosing them all clears it.
function keepRangeInOneCurrency(changed) {
  const [currency, least, most] = ["currency", "least", "most"].map(byId);
  if (currency.parentNode.hidden || currency.value) return;
  if (changed === currency) least.value = most.value = "";
  else if (least.value || most.value) currency.selectedIndex = 1;
}

function clearFilters() {
  for (const control of byId("filters").querySelectorAll("input:not([type=checkbox]), select")) control.value = "";
  byId("unknown").checked = true;
}
