// A print holds every item, unfolded, with the cases that pass the filters. It says which cases it leaves out.

const MOST_PRINTED = 2000;

// Returns how many cases each item prints. An item with few has them all, and the others share the rest.
function printShares(cards) {
  const shares = new Map();
  let room = MOST_PRINTED;
  cards.toSorted((a, b) => a.matches.length - b.matches.length).forEach((card, index) => {
    shares.set(card, Math.min(card.matches.length, Math.ceil(room / (cards.length - index))));
    room -= shares.get(card);
  });
  return shares;
}

function printedInWords(printed, matching, total, which = "") {
  if (printed === total) return `Printed: ${total === 1 ? "the" : "all"} ${counted(total, "recorded case")}.`;
  const reasons = [
    total > matching && `${counted(total - matching, "case")} that the filters hide`,
    matching > printed && `${counted(matching - printed, "case")} for lack of room${which}`,
  ];
  return `Printed: ${number(printed)} of ${counted(total, "recorded case")}. Left out: ${listed(reasons.filter(Boolean))}.`;
}

// Returns words for rows that follow each other in the order of place, one phrase for each corpus.
function linesInWords(cases, rows) {
  return [...Map.groupBy(rows, (row) => cases.corpus(row))].map(([{ name, removed }, own]) => {
    const lines = own.map((row) => cases.lines[row]).sort((a, b) => a - b);
    const where = lines.length > 1 ? `from line ${lines[0]} to line ${lines.at(-1)}` : `at line ${lines[0]}`;
    return `${counted(own.length, removed ? "removed case" : "case")} ${where} of ${name}`;
  });
}

// Returns phrases that tell exactly which of the matching cases come after the first `share` of them.
function unprintedInWords(card, share) {
  const { cases, matches, sortColumn: column } = card;
  const rest = matches.slice(share);
  if (!column || !share) return linesInWords(cases, rest);
  // The cut can fall among equal values, and these are in the order of place.
  const [compare, last] = [column.comparison(1), matches[share - 1]];
  const { tied = [], later = [] } = Object.groupBy(rest, (row) => (compare(last, row) ? "later" : "tied"));
  const kinds = Map.groupBy(later, (row) => column.at(row).currency ?? column.at(row).kind);
  return [
    ...linesInWords(cases, tied).map((words) => `${words} with ${column.name} ${column.at(last).text}`),
    ...[...kinds.values()].map((rows) => {
      const [first, end] = [rows[0], rows.at(-1)].map((row) => column.at(row).text);
      return `${counted(rows.length, "case")} with ${column.name} ${first === end ? first : `from ${first} to ${end}`}`;
    }),
  ];
}

function drawPrintedCases(card, share) {
  const { cases, matches } = card;
  const which = share < matches.length ? `, namely ${unprintedInWords(card, share).join("; ")}` : "";
  const order = matches.length > 1 ? `Sorted ${card.orderInWords}. ` : "";
  const note = element("p", { className: "omissions" }, order + printedInWords(share, matches.length, cases.count, which));
  const table = share ? [...drawShared(cases), drawTable(cases, matches.slice(0, share))] : [];
  const place = card.article.querySelector(".printed");
  place.replaceChildren(note, ...table);
  keepWordsWhole(place);
}

function worthInWords(cards) {
  const totals = totalsOf(cards.flatMap((card) => card.cases.money(card.rows)));
  return totals.length && `The amounts shown for all flipped cases come to ${totalsInWords(totals)}. ${otherTotalsInWords(totals)}`.trim();
}

function preparePrint(cards, filters) {
  const shares = printShares(cards);
  for (const card of cards) if (card.cases.count) drawPrintedCases(card, shares.get(card));
  const sizes = [(card) => shares.get(card), (card) => card.matches.length, (card) => card.cases.count];
  const [printed, matching, total] = sizes.map((size) => sumOf(cards, size));
  byId("printed").textContent = [
    `This print holds every item (${number(cards.length)}).`,
    total && printedInWords(printed, matching, total),
    printed < matching && `A print has room for ${number(MOST_PRINTED)}, and the page's CSV holds them all.`,
    filters.isActive ? `Filters: ${filters.inWords}. On the screen they give: ${filters.outcome}` : worthInWords(cards),
  ].filter(Boolean).join(" ");
  for (const fold of document.querySelectorAll("details:not([open], .recorded, #help)")) {
    fold.open = true;
    fold.classList.add("opened-for-print");
  }
}

function endPrint() {
  for (const place of document.querySelectorAll("article .printed")) place.replaceChildren();
  for (const fold of document.querySelectorAll(".opened-for-print")) {
    fold.open = false;
    fold.classList.remove("opened-for-print");
  }
}
