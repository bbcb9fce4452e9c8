// The tab remembers what the reader did, so that Back and a reload bring back ticks, command and filters together.
// Every control has autocomplete off, since a browser's own restoring would change a box without telling the script.

const MEMORY_KEY = `kernos-gitops ${document.body.dataset.key}`;

const rememberedControls = () => [...document.querySelectorAll(":is(#filters, #tools, #bar) :is(input, select)")];
const stateOf = (control) => (control.type === "checkbox" ? "checked" : "value");

function remember(cards) {
  const memory = {
    controls: Object.fromEntries(rememberedControls().map((control) => [control.id, control[stateOf(control)]])),
    cards: cards.map(({ box, ticked, order, page, fold }) => ({ whole: box.checked, ticked: [...ticked], order, page, open: fold?.open })),
  };
  try {
    sessionStorage.removeItem(MEMORY_KEY); // If the new state does not fit, an older one must not come back.
    sessionStorage.setItem(MEMORY_KEY, JSON.stringify(memory));
  } catch {
    // Without storage, the page starts afresh each time.
  }
}

// Restores the controls, ticks and orders, then has the filters applied, and then restores the pages.
function recall(cards, applyFilters) {
  let memory = null;
  try {
    memory = JSON.parse(sessionStorage.getItem(MEMORY_KEY));
  } catch {
    // Without storage, there is nothing to restore.
  }
  if (!memory) return applyFilters();
  for (const control of rememberedControls()) control[stateOf(control)] = memory.controls[control.id];
  memory.cards.forEach(({ whole, ticked, order }, index) => {
    cards[index].box.checked = whole;
    Object.assign(cards[index], { ticked: new Set(ticked), order });
  });
  applyFilters();
  memory.cards.forEach(({ page, open }, index) => {
    const card = cards[index];
    if (!card.fold) return;
    card.page = Math.min(page, card.lastPage);
    card.fold.open = open;
    card.drawCases();
  });
}
