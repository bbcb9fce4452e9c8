// A search in a PDF misses a word that is broken across lines, so printed cases keep their words whole.

// This leaves room for the quotes around a value of 48 characters.
const LONGEST_WHOLE_WORD = 50;
// These are in pixels, and follow print.css: the room on a sheet of A4, and a cell's font and padding.
const PAPER_WIDTH = 690;
const PAPER_FONT = "600 11.7px system-ui, sans-serif";
const CELL_PADDING = 14;
const NARROWEST_BROKEN_WORD = 100;

// Returns the parts of a text between which a line may end. A short value, such as "USD 150", is one part.
const partsOf = (text) => (text.length <= SHORT_VALUE && text === text.trim() ? [text] : text.split(/( +)/));
const staysWhole = (part) => Boolean(part.trim()) && part.length <= LONGEST_WHOLE_WORD;

function textNodesOf(root) {
  const [walker, nodes] = [document.createTreeWalker(root, NodeFilter.SHOW_TEXT), []];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

// Whether the table's columns fit side by side while their words are whole.
function fitsOnPaper(table) {
  const ruler = Object.assign(element("canvas", {}).getContext("2d"), { font: PAPER_FONT });
  const widths = [];
  for (const cell of table.querySelectorAll("th, td")) {
    for (const part of textNodesOf(cell).flatMap((node) => partsOf(node.data))) {
      const width = part.length > LONGEST_WHOLE_WORD ? NARROWEST_BROKEN_WORD : ruler.measureText(part).width;
      widths[cell.cellIndex] = Math.max(widths[cell.cellIndex] ?? 0, width);
    }
  }
  return sumOf(widths, (width) => width + CELL_PADDING) <= PAPER_WIDTH;
}

function keepWordsWhole(place) {
  const table = place.querySelector("table");
  if (table && !fitsOnPaper(table)) table.className = "stacked";
  for (const node of textNodesOf(place)) {
    const parts = partsOf(node.data).map((part) => (staysWhole(part) ? element("span", { className: "unbroken" }, part) : part));
    node.replaceWith(...parts);
  }
}
