// A table draws some of an item's cases, for the screen or for paper.

// These are in characters. A short value is never broken, and cases that would need a wider table are stacked.
const SHORT_VALUE = 20;
const WIDEST_TABLE = 72;

function widthOf(column) {
  const heading = Math.max(...column.name.split(".").map((part) => part.length));
  column.width ??= column.values.reduce((most, { text }) => Math.max(most, Math.min(text.length, SHORT_VALUE)), heading);
  return column.width + 2;
}

// A column in which all the item's cases agree is said once, above the table.
function splitColumns(cases) {
  const isShared = (column) => cases.count > 1 && column.values.length === 1 && column.values[0].kind !== "money";
  const columns = [...cases.fields, ...cases.sides];
  return { shared: columns.filter(isShared), own: columns.filter((column) => !isShared(column)) };
}

function drawValue(cases, column, value) {
  const isOdd = column === cases.amounts && isKnown(value) && value.kind !== "money";
  const className = value.kind + (value.text.length > SHORT_VALUE ? "" : " short");
  return element("span", { className }, value.text, isOdd ? " (as recorded, not money)" : "");
}

function drawShared(cases) {
  const pairs = splitColumns(cases).shared.map((column) =>
    element("span", {}, element("span", { className: "quiet" }, `${column.name}: `), drawValue(cases, column, column.at(0))),
  );
  return pairs.length ? [element("p", { className: "shared" }, element("b", {}, "In every case"), ...pairs)] : [];
}

function drawSource(cases, row) {
  const { url, lined, removed } = cases.corpus(row);
  const place = cases.place(row);
  const link = url ? element("a", { href: lined ? `${url}#L${cases.lines[row]}` : url }, place) : place;
  return element("td", { className: "source" }, link, removed ? " (removed) " : " ", element("code", {}, cases.ids[row]));
}

// A dotted path may break after a dot.
const breakable = (name) => name.split(/(?<=\.)/).flatMap((part) => [part, element("wbr", {})]);

// `heading` makes the content of a column's heading, and `box` that of a row's first cell, where there is one.
function drawTable(cases, rows, { heading = (name) => breakable(name), box } = {}) {
  const columns = splitColumns(cases).own;
  const look = (column) => (column === cases.amounts ? "sum" : "");
  const head = (name, className) => element("th", { scope: "col", className }, ...heading(name));
  const heads = [...columns.map((column) => head(column.name, look(column))), head("Place", "source")];
  const lines = rows.map((row) => {
    const cells = columns.map((column) => {
      const cell = element("td", { className: look(column) }, drawValue(cases, column, column.at(row)));
      cell.dataset.name = column.name;
      return cell;
    });
    return element("tr", {}, ...(box ? [element("td", { className: "box" }, box(row))] : []), ...cells, drawSource(cases, row));
  });
  return element(
    "table",
    { className: sumOf(columns, widthOf) > WIDEST_TABLE ? "stacked" : "" },
    element("thead", {}, element("tr", {}, ...(box ? [element("td", { className: "box" })] : []), ...heads)),
    element("tbody", {}, ...lines),
  );
}
