// Sorts, searches and draws a table. Every figure comes written from the library.
"use strict";

pullweight.pill = (text, tone) => {
  const pill = pullweight.element("b", { className: `pill ${tone.startsWith("#") ? "band" : tone}` }, text);
  if (tone.startsWith("#")) pill.style.setProperty("--band", tone);
  return pill;
};

// Gives the function that draws the table: from its columns and the places of the rows, in the order for ties.
pullweight.table = (table, { pageSize, onSort, cellOf = () => undefined }) => {
  const { element, folded, number } = pullweight;
  const footer = table.closest("section").querySelector(".more");
  const [count, more] = footer.children;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const whole = (value) => value.toLocaleString("en-US");

  function content(column, row) {
    const text = column.cells[row];
    if (column.tones) return [pullweight.pill(text, column.tones[row])];
    if (column.shades) return [element("span", { className: "tint", style: `--v:${column.shades[row]}` }, text)];
    if (column.key === "result" && text) return [element("span", { className: `result${/^(W|1st)/.test(text) ? " won" : ""}` }, text)];
    const link = column.links?.[row] && element("a", { href: pullweight.here + column.links[row] }, text);
    if (link && !link.hash) link.hash = pullweight.inScope();
    return [link || text, ...(column.notes?.[row] ? [element("small", {}, column.notes[row])] : [])];
  }

  // Words and ranks sort upward first, and other figures downward.
  const upward = (column) => (column.text && !["date", "result", "year"].includes(column.key)) || /(rank|place)$/.test(column.key);

  function sorted(rows, column, direction) {
    const keys = column.order ?? (column.text ? column.cells : column.cells.map(number));
    const unknown = (row) => keys[row] === null || keys[row] === "" || Number.isNaN(keys[row]);
    const order = (a, b) => (column.text ? compare(keys[a], keys[b]) : keys[a] - keys[b]);
    return rows.toSorted((a, b) => unknown(a) - unknown(b) || (unknown(a) ? 0 : direction * order(a, b)));
  }

  return (everyColumn, everyRow, { sort, flip, search = "" } = {}) => {
    const columns = everyColumn.filter((column) => column.label);
    const [by, words] = [columns.find((column) => column.key === sort), columns.filter((column) => column.text)];
    const direction = by && upward(by) === !flip ? 1 : -1;
    const wanted = folded(search.trim());
    const matches = (row) => words.some((column) => folded(column.cells[row]).includes(wanted));
    const found = wanted ? everyRow.filter(matches) : everyRow;
    const rows = by ? sorted(found, by, direction) : found;

    const focused = table.tHead.contains(document.activeElement);
    table.tHead.replaceChildren(element("tr", {}, ...columns.map((column) => element(
      "th",
      { className: `${column.key} ${column.text ? "text" : ""}`, scope: "col", title: column.hint ?? "", ariaSort: column !== by ? null : direction > 0 ? "ascending" : "descending" },
      element("button", { type: "button", onclick: () => onSort({ sort: column.key, flip: column === by && !flip ? "1" : "" }) }, column.label),
    ))));
    if (focused) table.tHead.querySelector("[aria-sort] button")?.focus();

    function fill(limit) {
      table.tBodies[0].replaceChildren(...rows.slice(0, limit).map((row) => element("tr", {}, ...columns.map((column) => element(
        column.links || column === columns.find((each) => each.text && !columns.some((any) => any.links)) ? "th" : "td",
        { className: `${column.key} ${column.text ? "text" : ""}` },
        ...(cellOf(column, row) ?? content(column, row)),
      )))));
      count.textContent = rows.length ? `${whole(Math.min(limit, rows.length))} of ${whole(rows.length)}` : "Nothing matches.";
      Object.assign(more, { hidden: rows.length <= limit, onclick: () => fill(4 * limit) });
    }
    fill(pageSize);
  };
};

// A table that keeps its own order and search. Gives the function that fills it.
pullweight.listing = (table, pageSize) => {
  const [choices, search] = [{}, table.closest("section").querySelector("input")];
  let shown = [];
  const choose = (changes) => draw(...shown, Object.assign(choices, changes));
  const draw = pullweight.table(table, { pageSize, onSort: choose });
  if (search) search.oninput = () => choose({ search: search.value });
  return (...columnsAndRows) => { shown = columnsAndRows; choose({}); };
};

for (const { dataset, textContent } of document.querySelectorAll("script[data-table]")) {
  const columns = JSON.parse(textContent);
  pullweight.listing(document.getElementById(dataset.table), Number(dataset.pageSize))(columns, [...columns[0].cells.keys()]);
}
