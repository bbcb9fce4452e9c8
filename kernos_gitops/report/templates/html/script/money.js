// Amounts are compared and added as exact decimals, one currency at a time.

const CURRENCIES_NAMED = 4;
const DECIMAL = /^(-?)(\d{1,3}(?:,\d{3})+|\d*)(?:\.(\d*))?$/;

class Decimal {
  constructor(units, places) {
    this.units = units;
    this.places = places;
  }

  // Reads a number such as "-1,500.25". Anything else gives null, "1,5" too, since that could be read in two ways.
  static read(text) {
    const [, sign, whole, fraction = ""] = DECIMAL.exec(text) ?? [];
    if (!whole && !fraction) return null;
    return new Decimal(BigInt(sign + whole.replaceAll(",", "") + fraction), fraction.length);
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

// Returns the count and the total of some amounts in each currency, with the most common currency first.
function totalsOf(amounts) {
  const totals = [...Map.groupBy(amounts, (amount) => amount.currency)].map(([currency, alike]) => {
    const sum = alike.map((amount) => amount.number).reduce((one, other) => one.plus(other));
    return { currency, count: alike.length, text: `${alike[0].prefix}${sum}${alike[0].suffix}` };
  });
  return totals.sort((one, other) => other.count - one.count || (one.currency < other.currency ? -1 : 1));
}

function totalsInWords(amounts) {
  const totals = totalsOf(amounts).map((total) => total.text);
  const more = totals.splice(CURRENCIES_NAMED).length;
  totals.sort();
  return listed(more ? [...totals, `sums in ${number(more)} more ${more === 1 ? "currency" : "currencies"}`] : totals);
}
