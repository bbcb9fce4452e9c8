// A card is one item on the page, with its ticks, its order and the page of cases that is drawn.

const pageSize = () => Number(byId("size").value);

class Card {
  constructor(article, onChange) {
    this.article = article;
    this.onChange = onChange;
    this.box = article.querySelector(".whole input");
    this.fold = article.querySelector("details.recorded");
    this.ids = [article.dataset.id, article.dataset.setId].filter(Boolean);
    const about = article.closest(".edit").querySelectorAll(":scope > .about :is(h2, li, dd)");
    const texts = [...about, ...article.querySelectorAll(".about dd")].map((node) => node.textContent);
    this.text = texts.join(" ").replace(/\s+/g, " ").toLowerCase();
    this.cases = Cases.of(article);
    this.rows = [...this.cases.ids.keys()];
    this.ticked = new Set();
    this.order = { name: "Place", direction: 1 };
    this.page = 0;
    this.box.addEventListener("change", () => this.drawTicks());
    this.fold?.addEventListener("toggle", () => {
      if (this.fold.open !== this.isDrawn) this.drawCases();
    });
    for (const button of article.querySelectorAll(".pager button")) {
      button.addEventListener("click", () => this.turn(button.value));
    }
  }

  // Takes the matching cases, or null if the item is filtered out. A print shows the item either way.
  show(rows) {
    this.isShown = rows !== null;
    this.article.classList.toggle("filtered-out", !this.isShown);
    this.matches = this.sorted(rows ?? []);
    this.page = 0;
  }

  // There is none while the cases are in the order of place.
  get sortColumn() {
    return [...this.cases.sides, ...this.cases.fields].find((each) => each.name === this.order.name);
  }

  sorted(rows) {
    const [column, { direction }] = [this.sortColumn, this.order];
    const compare = column ? column.comparison(direction) : (a, b) => direction * (a - b);
    return rows.toSorted((a, b) => compare(a, b) || a - b);
  }

  get orderInWords() {
    const { name, direction } = this.order;
    return `by ${name === "Place" ? "place" : name}, ${direction > 0 ? "ascending" : "descending"}`;
  }

  sortBy(name) {
    this.order = { name, direction: this.order.name === name ? -this.order.direction : 1 };
    this.matches = this.sorted(this.matches);
    this.page = 0;
    this.drawCases();
    this.fold.querySelector("th[aria-sort] button").focus();
    this.onChange();
  }

  get lastPage() {
    return Math.max(0, Math.ceil(this.matches.length / pageSize()) - 1);
  }

  turn(where) {
    const page = { first: 0, previous: this.page - 1, next: this.page + 1, last: this.lastPage }[where];
    if (page < 0 || page > this.lastPage) return;
    this.page = page;
    this.drawCases();
    this.fold.querySelector("summary").scrollIntoView({ block: "nearest" });
    this.onChange();
  }

  drawCases() {
    const total = this.matches.length;
    const share = total < this.cases.count ? `${number(total)} of ` : "";
    this.fold.querySelector("summary").textContent = share + counted(this.cases.count, "recorded case");
    this.isDrawn = this.fold.open;
    const place = this.fold.querySelector(".cases");
    if (!this.fold.open) return place.replaceChildren();
    const first = this.page * pageSize();
    const rows = this.matches.slice(first, first + pageSize());
    const table = drawTable(this.cases, rows, { heading: (name) => [this.drawSorter(name)], box: (row) => this.drawBox(row) });
    table.querySelector("button.sorts").parentNode.ariaSort = this.order.direction > 0 ? "ascending" : "descending";
    place.replaceChildren(...drawShared(this.cases), table);
    const pager = this.fold.querySelector(".pager");
    pager.hidden = !this.lastPage;
    pager.querySelector("span").textContent = `${number(first + 1)} to ${number(first + rows.length)} of ${number(total)}`;
    // A button that is really disabled would drop the keyboard's focus.
    for (const button of pager.querySelectorAll("button")) {
      button.ariaDisabled = this.page === (["first", "previous"].includes(button.value) ? 0 : this.lastPage);
    }
    this.drawTicks();
  }

  drawSorter(name) {
    const className = name === this.order.name ? "sorts" : "";
    const button = element("button", { type: "button", className, ariaLabel: `Sort by ${name}` }, ...breakable(name));
    button.addEventListener("click", () => this.sortBy(name));
    return button;
  }

  drawBox(row) {
    const id = this.cases.ids[row];
    const ariaLabel = `Tick the case at ${this.cases.place(row)}`;
    const box = element("input", { type: "checkbox", value: id, ariaLabel, autocomplete: "off" });
    box.addEventListener("change", () => {
      this.ticked[box.checked ? "add" : "delete"](id);
      this.drawTicks();
    });
    return box;
  }

  // A repeated row has one id, so its boxes move together.
  drawTicks() {
    for (const box of this.article.querySelectorAll(".cases input")) {
      box.checked = this.box.checked || this.ticked.has(box.value);
      box.disabled = this.box.checked;
    }
  }
}
