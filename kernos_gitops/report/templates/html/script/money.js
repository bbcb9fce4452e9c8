// Amounts are compared and added as exact decimals, one currency at a time.

const CURRENCIES_NAMED = 4;
const DECIMAL = /^(-?)(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;

class Decimal {
  constructor(units, places) {
    this.units = units;
    this.places = places;
  }

  // Reads a number such as "-1,500.25" or "1e3". Anything else gives null, "1,5" too, since that could be read in two ways.
  static read(text) {
    const [, sign, whole, fraction = "", exponent = 0] = DECIMAL.exec(text) ?? [];
    if (!whole && !fraction) return null;
    const places = fraction.length - Number(exponent);
    const zeros = "0".repeat(Math.max(0, -places));
    return new Decimal(BigInt(sign + whole.replaceAll(",", "") + fraction + zeros), Math.max(0, places));
  }

  scaled(places) {
    return places === this.places ? this.units : this.units * 10n ** BigInt(places - this.places);
  }

  plus(other) {
    const places = Math.max(this.places, other.places);
    return new Decimal(this.scaled(places) + other.scaled(places), places);
  }

  compare(other) {
    const places = Math.max(this.places, other.places);
    const [own, others] = [this.scaled(places), other.scaled(places)];
    return own < others ? -1 : own > others ? 1 : 0;
  }

  // One decimal gets a second, as money is written.
  toString() {
    const size = this.units < 0n ? -this.units : this.units;
    const one = 10n ** BigInt(this.places);
    const fraction = this.places ? `.${String(size % one).padStart(this.places, "0").padEnd(2, "0")}` : "";
    return `${this.units < 0n ? "-" : ""}${number(size / one)}${fraction}`;
  }
}

// Returns the count and the total of some amounts in each currency, in the order of `Totals` in core/money.py.
function totalsOf(amounts) {
  const totals = [...Map.groupBy(amounts, (amount) => amount.currency)].map(([currency, alike]) => {
    const [{ prefix, suffix, unit }] = alike;
    const sum = alike.map((amount) => amount.number).reduce((one, other) => one.plus(other));
    const isNet = alike.some(({ number }) => number.units < 0n) && alike.some(({ number }) => number.units > 0n);
    return { currency, code: unit.currency ?? "", minor: unit.minor, count: alike.length, isNet, text: `${prefix}${sum}${suffix}` };
  });
  return totals.sort((a, b) => b.count - a.count || (a.code > b.code) - (a.code < b.code) || a.minor - b.minor);
}

function totalsInWords(totals) {
  const named = totals.slice(0, CURRENCIES_NAMED).map((total) => total.text).sort();
  const more = totals.length - named.length;
  if (more) named.push(`sums in ${number(more)} more ${more === 1 ? "currency" : "currencies"}`);
  return listed(named) + (totals.some((total) => total.isNet) ? " net of negative amounts" : "");
}

// Returns a sentence with the totals that `totalsInWords` only counts, or none if it names them all.
function otherTotalsInWords(totals) {
  const others = totals.slice(CURRENCIES_NAMED).map((total) => total.text);
  return others.length ? `The other ${others.length === 1 ? "sum is" : "sums are"} ${listed(others)}.` : "";
}
