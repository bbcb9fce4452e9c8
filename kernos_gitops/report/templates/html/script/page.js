// This part starts the page, and ties its controls to the other parts.

const OPEN_CARDS = 10;

const cards = [...document.querySelectorAll("article")].map((article) => new Card(article, () => remember(cards)));
let filters;

function applyFilters() {
  filters = new Filters(cards);
  for (const card of cards) card.show(filters.select(card));
  const opened = new Set(cards.filter((card) => card.matches.length).slice(0, OPEN_CARDS));
  for (const card of cards.filter((each) => each.fold)) {
    card.fold.open = opened.has(card);
    card.drawCases();
  }
  for (const edit of document.querySelectorAll(".edit")) {
    edit.classList.toggle("filtered-out", !edit.querySelector("article:not(.filtered-out)"));
  }
  drawOutcome();
}

function drawOutcome() {
  const cases = sumOf(cards, (card) => card.matches.length);
  const absent = filters.terms.map((term) => wantedField(term, cards)).find(Boolean);
  byId("found").textContent = filters.outcome;
  byId("scope").hidden = !filters.terms.length;
  for (const name of document.querySelectorAll(".wanted")) name.textContent = absent ?? "run.id";
  for (const input of [byId("least"), byId("most")]) input.ariaInvalid = filters.unread.includes(input);
  byId("unknown").parentNode.hidden = !filters.byAmount;
  byId("reset").hidden = !filters.isActive;
  byId("save").hidden = !cases;
  byId("save").textContent = `Save ${counted(cases, "case")} as CSV`;
}

function resetFilters() {
  clearFilters();
  applyFilters();
  remember(cards);
}

function onTicks() {
  drawCommand(cards);
  remember(cards);
}

function onKey(event) {
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (event.key === "/" && !typing) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "Enter" && event.target.matches("article [type=checkbox]")) {
    byId("reason").focus();
  } else if (event.key === "Enter" && event.target.id === "reason") {
    copyCommand();
  }
}

byId("filters").addEventListener("input", ({ target }) => {
  keepRangeInOneCurrency(target);
  applyFilters();
  remember(cards);
});
byId("reset").addEventListener("click", () => {
  resetFilters();
  byId("search").focus();
});
byId("size").addEventListener("input", () => {
  for (const card of cards.filter((each) => each.fold)) {
    card.page = 0;
    card.drawCases();
  }
  remember(cards);
});
byId("save").addEventListener("click", () => saveCsv(cards));
byId("edits").addEventListener("change", onTicks);
byId("bar").addEventListener("input", onTicks);
byId("copy").addEventListener("click", copyCommand);
byId("clear").addEventListener("click", () => {
  clearTicks(cards);
  onTicks();
  byId("search").focus();
});
// A link of the overview must lead somewhere, also while the filters hide its edit.
for (const link of document.querySelectorAll("#overview a")) {
  link.addEventListener("click", () => byId(link.hash.slice(1)).matches(".filtered-out") && resetFilters());
}
document.addEventListener("keydown", onKey);
addEventListener("beforeprint", () => preparePrint(cards, filters));
addEventListener("afterprint", endPrint);
addEventListener("pagehide", () => remember(cards));

offerCurrencies(cards);
for (const place of document.querySelectorAll(".searched")) place.textContent = listed(searchedFields(cards)) || "no field";
recall(cards, applyFilters);
drawCommand(cards);
