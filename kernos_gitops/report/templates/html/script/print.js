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

function drawPrintedCases(card, share) {
  const { cases, matches } = card;
  const rest = matches.slice(share);
  const ends = [...new Set([rest[0], rest.at(-1)])];
  const which = rest.length ? `, which come last in this order: ${ends.map((row) => cases.place(row)).join(" to ")}` : "";
  const order = matches.length > 1 ? `Sorted ${card.orderInWords}. ` : "";
  const note = element("p", { className: "omissions" }, order + printedInWords(share, matches.length, cases.count, which));
  const table = share ? [...drawShared(cases), drawTable(cases, matches.slice(0, share))] : [];
  card.article.querySelector(".printed").replaceChildren(note, ...table);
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
    filters.isActive && `Filters: ${filters.inWords}. On the screen they give: ${filters.outcome}`,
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
