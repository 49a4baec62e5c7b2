// Tables that sort, and that stay quick by drawing a page of rows at a time.

function compareKeys(a, b) {
  if (Array.isArray(a)) return compareKeys(a[0], b[0]) || compareKeys(a[1], b[1]);
  return a < b ? -1 : a > b ? 1 : 0;
}

// A column has a title, a class, `cell(item)` and perhaps `key(item)`. `activate(item, row)` follows a click.
function sortableTable(columns, activate, pageSize) {
  const body = html("tbody"), foot = html("p");
  let items = [], sorted = null, sign = 1;

  function rowOf(item) {
    const row = html("tr", { class: "row" }, columns.map((column) => html("td", { class: column.class }, column.cell(item))));
    row.addEventListener("click", (event) => {
      if (getSelection().isCollapsed || event.target.closest("button")) activate(item, row);
    });
    return row;
  }
  function draw() {
    const order = sorted ? items.map((item) => [sorted.key(item), item]).sort((a, b) => sign * compareKeys(a[0], b[0])).map(([, item]) => item) : items;
    refill(foot, paged(refill(body), order, rowOf, pageSize));
  }
  // Numbers begin with the largest. A third press restores the report's own order.
  function sortBy(column, heading) {
    const first = column.class === "number" ? -1 : 1;
    [sorted, sign] = sorted !== column ? [column, first] : sign === first ? [column, -first] : [null, 1];
    for (const each of headings) each.removeAttribute("aria-sort");
    if (sorted) heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    draw();
  }
  const headings = columns.map((column, index) =>
    html("th", { class: column.class, scope: "col" },
      column.key ? html("button", { type: "button", class: "bare", onclick: () => sortBy(column, headings[index]) }, column.title) : column.title));

  return {
    node: html("div", {}, html("div", { class: "scroller" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)), foot),
    show(newItems) {
      items = newItems;
      draw();
    },
  };
}
