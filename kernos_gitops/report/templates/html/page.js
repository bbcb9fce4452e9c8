"use strict";
// Users' text reaches the page only as text nodes. A row is [id, corpus, line, ...values], with null for a withheld value.

const PAGE = 10;
const OPEN_CARDS = 10;
const COMMENT_LENGTH = 65536;
const SHORTEST_REASON = 3;

const byId = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en-US");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

class Card {
  constructor(article) {
    this.article = article;
    this.box = article.querySelector(".whole input");
    this.fold = article.querySelector("details");
    this.text = article.querySelector(".about").textContent.toLowerCase();
    const data = article.querySelector("script");
    Object.assign(this, data ? JSON.parse(data.textContent) : { rows: [], amounts: [] });
    this.ticked = new Set();
    this.box.addEventListener("change", () => {
      this.drawTicks();
      drawCommand();
    });
    this.fold?.addEventListener("toggle", () => this.drawCases());
    for (const button of article.querySelectorAll(".pager button")) {
      button.addEventListener("click", () => this.turn(Number(button.value)));
    }
  }

  // Words are looked for in the cases and, if no case has them, in the item's own text.
  filter({ words, choices, least, most }) {
    const bounded = least > -Infinity || most < Infinity;
    const chosen = choices.every(([key, value]) => this.article.dataset[key] === value);
    const within = (n) => typeof this.amounts[n] === "number" && least <= this.amounts[n] && this.amounts[n] <= most;
    const rows = chosen ? [...this.rows.keys()].filter((n) => !bounded || within(n)) : [];
    const hasWords = (text) => words.every((word) => text.includes(word));
    const found = words.length ? rows.filter((n) => hasWords(this.searchable(n))) : rows;
    this.matches = found.length || !hasWords(this.text) ? found : rows;
    this.page = 0;
    const withoutCases = !this.rows.length && chosen && !bounded && hasWords(this.text);
    this.article.hidden = !this.matches.length && !withoutCases;
  }

  searchable(n) {
    this.texts ??= this.rows.map(([id, corpus, line, ...values]) =>
      `${id} ${this.corpora[corpus].name}:${line} ${values.join(" ")}`.toLowerCase(),
    );
    return this.texts[n];
  }

  turn(step) {
    const page = this.page + step;
    if (page < 0 || page * PAGE >= this.matches.length) return;
    this.page = page;
    this.drawCases();
  }

  drawCases() {
    const total = this.matches.length;
    const share = total < this.rows.length ? `${number(total)} of ` : "";
    this.fold.querySelector("summary").textContent = share + counted(this.rows.length, "recorded case");
    if (!this.fold.open) return;
    const first = this.page * PAGE;
    const shown = this.matches.slice(first, first + PAGE);
    this.fold.querySelector("ol").replaceChildren(...shown.map((n) => this.drawCase(this.rows[n])));
    const pager = this.fold.querySelector(".pager");
    const [previous, place, next] = pager.children;
    pager.hidden = total <= PAGE;
    place.textContent = `${number(first + 1)} to ${number(first + shown.length)} of ${number(total)}`;
    // A button that is really disabled would drop the keyboard's focus.
    previous.ariaDisabled = first === 0;
    next.ariaDisabled = first + PAGE >= total;
    this.drawTicks();
  }

  drawCase([id, corpus, line, ...values]) {
    const { name, url, lined, removed } = this.corpora[corpus];
    const place = `${name}:${line}`;
    const box = element("input", { type: "checkbox", value: id, ariaLabel: `Tick the case at ${place}` });
    box.addEventListener("change", () => {
      this.ticked[box.checked ? "add" : "delete"](id);
      this.drawTicks();
      drawCommand();
    });
    const field = (value, n) => element("code", {}, element("span", {}, `${this.names[n]}: `), value);
    const fields = values.flatMap((value, n) => (value === null ? [] : [field(value, n)]));
    const link = url ? element("a", { href: lined ? `${url}#L${line}` : url }, place) : place;
    const source = [link, removed ? " (removed) " : " ", element("code", {}, id)];
    const body = [element("div", { className: "fields" }, ...fields), element("div", { className: "quiet" }, ...source)];
    return element("li", {}, box, element("div", {}, ...body));
  }

  // A repeated row has one id, so its boxes move together.
  drawTicks() {
    for (const box of this.article.querySelectorAll(".cases input")) {
      box.checked = this.box.checked || this.ticked.has(box.value);
      box.disabled = this.box.checked;
    }
  }
}

const cards = [...document.querySelectorAll("article")].map((article) => new Card(article));

function applyFilters() {
  const bound = (id, otherwise) => (byId(id).value === "" ? otherwise : byId(id).valueAsNumber);
  const filters = {
    words: byId("search").value.toLowerCase().split(/\s+/).filter(Boolean),
    choices: [...document.querySelectorAll("#filters select")].filter((s) => s.value).map((s) => [s.id, s.value]),
    least: bound("least", -Infinity),
    most: bound("most", Infinity),
  };
  for (const card of cards) card.filter(filters);
  const shown = cards.filter((card) => !card.article.hidden);
  shown.filter((card) => card.fold).forEach((card, index) => {
    card.fold.open = index < OPEN_CARDS;
    card.drawCases();
  });
  const cases = shown.reduce((sum, card) => sum + card.matches.length, 0);
  byId("found").textContent = shown.length
    ? `Showing ${number(shown.length)} of ${counted(cards.length, "item")}, with ${counted(cases, "case")}. ` +
      "Tick what you have checked to build your command."
    : "Nothing matches.";
}

// An item's id stands for its cases. An approval leaves rejected items out, so that none is lifted by mistake.
function drawCommand() {
  const chosen = cards.filter((card) => card.box.checked || card.ticked.size);
  const approves = byId("verb").value === "approve";
  const named = chosen.filter((card) => !approves || card.article.dataset.state !== "rejected");
  const ids = named.flatMap((card) => (card.box.checked ? [card.article.dataset.id] : [...card.ticked]));
  const reason = byId("reason").value.trim();
  const command = `/kernos ${byId("verb").value} ${ids.join(" ")} ${reason}`;
  const items = cards.filter((card) => card.box.checked).length;
  const cases = cards.reduce((sum, card) => sum + (card.box.checked ? 0 : card.ticked.size), 0);
  const ticked = [items && counted(items, "item"), cases && counted(cases, "case")].filter(Boolean).join(" and ");
  let advice = "Post this on the pull request.";
  if ([...reason].length < SHORTEST_REASON) advice = "It counts only with a reason.";
  if (command.length > COMMENT_LENGTH) advice = "Too long for one comment: tick fewer, or whole items.";
  if (named.length < chosen.length) advice += " Rejected items are left out: to lift your rejection, name its id by hand.";
  byId("bar").hidden = !chosen.length;
  byId("command").value = ids.length ? command : "";
  byId("advice").textContent = `${ticked} ticked. ${advice}`;
}

async function copyCommand() {
  try {
    await navigator.clipboard.writeText(byId("command").value);
    byId("advice").textContent = "Copied. Post it as a comment on the pull request.";
  } catch {
    byId("command").select();
    byId("advice").textContent = "The browser refused. The command is selected: copy it yourself.";
  }
}

function clearTicks() {
  for (const card of cards) {
    card.box.checked = false;
    card.ticked.clear();
    card.drawTicks();
  }
  drawCommand();
  byId("search").focus();
}

function onKey(event) {
  const typing = event.target.matches("input:not([type=checkbox]), textarea, select");
  if (event.key === "/" && !typing) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "Enter" && event.target.type === "checkbox") {
    byId("reason").focus();
  } else if (event.key === "Enter" && event.target.id === "reason") {
    copyCommand();
  }
}

byId("filters").addEventListener("input", applyFilters);
byId("bar").addEventListener("input", drawCommand);
byId("copy").addEventListener("click", copyCommand);
byId("clear").addEventListener("click", clearTicks);
document.addEventListener("keydown", onKey);
for (const label of document.querySelectorAll(".amount")) {
  label.hidden = !cards.some((card) => card.amounts.length);
}
applyFilters();
drawCommand();
