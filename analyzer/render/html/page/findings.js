// The table of findings, and the list of contexts.

const courseOf = (row) => [...(row.course ?? "")].map((letter) => (letter === "-" ? null : letter.charCodeAt(0) - 97));
const about = (row) => (row.estimated ? "~" : "");
const blamedFrame = (row) => framesOf(row.stacks[0])[row.stacks[0].blame] ?? { name: "", place: "" };

const FINDING_COLUMNS = [
  { title: "Status", key: (row) => row.label,
    cell: (row) => html("button", { type: "button", class: `bare label ${row.tone}`, "aria-expanded": "false" }, row.label) },
  { title: "Kind", key: (row) => row.kind, cell: (row) => row.kind },
  { title: "Made by", class: "wide", key: (row) => [blamedFrame(row).name, blamedFrame(row).place],
    cell: (row) => [blameLine(row.stacks[0]), row.names && faint(` \u201c${row.names[0]}\u201d${row.names.length > 1 ? " \u2026" : ""}`)] },
  { title: "Count", class: "number", key: (row) => row.count, cell: (row) => about(row) + number(row.count) },
  { title: "Memory", class: "number", key: (row) => row.bytes, cell: (row) => (row.bytes ? about(row) + size(row.bytes) : "") },
  { title: "Growth", class: "number", key: (row) => row.speed ?? [0, 0], cell: (row) => row.rate },
  { title: "History", cell: (row) => sparkline(courseOf(row), row.rate ? "alarm" : "calm") },
];

const holdersView = (row) => (row.holders ?? []).map((holder) =>
  html("p", {}, faint("held by "), html("span", { class: "code" }, html("b", {}, holder.path), " ", faint(holder.details))));

function toggleDetail(row, node) {
  const button = node.querySelector("button");
  const open = button.getAttribute("aria-expanded") === "false";
  button.setAttribute("aria-expanded", String(open));
  if (!open) return node.nextSibling.remove();
  const stacks = html("div");
  node.after(html("tr", { class: "detail" }, html("td", { colspan: FINDING_COLUMNS.length },
    html("p", {}, html("b", {}, row.headline)), holdersView(row), row.remarks.map((remark) => html("p", {}, remark)), stacks, paged(stacks, row.stacks, stackView, 3))));
}

// Whether a row has a word in its texts or anywhere in its stacks. Callers come before their callees in the tree.
function matcher(word) {
  const inFrame = report.frames.map((frame) => `${frame.name} ${frame.place} ${frame.path}`.toLowerCase().includes(word));
  const inPath = new Uint8Array(report.nodes.length / 2);
  for (let node = 0; node < inPath.length; ++node) inPath[node] = inFrame[report.nodes[2 * node + 1]] || inPath[report.nodes[2 * node]];
  return (row) => {
    row.text ??= [row.label, row.kind, row.headline, row.remarks, row.names, row.holders?.map((holder) => holder.path), row.stacks[0].api].flat().join(" ").toLowerCase();
    return row.text.includes(word) || row.stacks.some((stack) => inPath[stack.node]);
  };
}

function findingsView(process) {
  const table = sortableTable(FINDING_COLUMNS, toggleDetail, 50);
  const excused = process.rows.filter((row) => row.tone === "calm").length;
  const search = html("input", { type: "search", id: "search", placeholder: "Search functions, files, kinds and names  ( / )", "aria-label": "Search the findings", oninput: update });
  const everything = html("input", { type: "checkbox", onchange: update });
  const status = html("span", { class: "faint", role: "status" });
  function update() {
    const tests = search.value.toLowerCase().split(/\s+/).filter(Boolean).map(matcher);
    const listed = process.rows.filter((row) => everything.checked || row.tone !== "calm");
    const found = listed.filter((row) => tests.every((test) => test(row)));
    status.textContent = tests.length ? `${number(found.length)} of ${counted(listed.length, "row")}` : listed.length ? counted(listed.length, "row") : "No findings";
    table.node.hidden = found.length === 0;
    table.show(found);
  }
  update();
  table.node.querySelector("tr.row")?.click();
  return [html("div", { class: "tools" }, search, excused > 0 && html("label", {}, everything, ` Also ${number(excused)} kept on purpose, suppressed or known`), status), table.node];
}

function contextsView(process) {
  if (process.contexts.length === 0) return html("p", { class: "faint" }, "No context is open.");
  const contextView = (context) => [
    html("p", {}, context.stray !== "" && html("span", { class: "label warning" }, "STRAY  "), html("b", {}, context.title), `: ${context.contents}. ${context.stray}`),
    context.opener && disclosure([faint("Opened by "), blameLine(context.opener)], () => stackView(context.opener))];
  const list = html("div");
  return [list, paged(list, process.contexts, contextView, 8)];
}
