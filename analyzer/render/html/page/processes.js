// The ranks or processes of a run, side by side.

// The first chart is of a device, if there is one.
const mainCurve = (process) => process.charts[0]?.plots[0].values ?? [];
const lastOf = (values) => values.findLast((value) => value != null) ?? 0;
const growingOf = (process) => process.rows.filter((row) => row.rate).length;

// Those that differ, then those that hold most, each with the same sort of chart as the first.
function comparison(processes) {
  const order = [...processes].sort((a, b) => compareKeys([b.differs !== "", lastOf(mainCurve(b))], [a.differs !== "", lastOf(mainCurve(a))]));
  const side = (process) => process.charts[0]?.title.split(" ")[0];
  const first = order.find(side);
  if (!first) return null;
  const plots = order.filter((process) => side(process) === side(first)).slice(0, 6)
    .map((process) => ({ name: process.who, values: mainCurve(process), step: process.step }));
  const title = `${side(first)} memory` + (plots.length < processes.length ? ` of ${plots.length} of ${number(processes.length)} processes` : "");
  return lineChart({ title, bytes: true, plots }, first.step, []);
}

function processesView(processes, choose) {
  const highest = processes.reduce((most, process) => Math.max(most, ...mainCurve(process)), 0);
  const table = sortableTable([
    { title: "Process", key: (process) => processes.indexOf(process),
      cell: (process) => html("button", { type: "button", class: "bare" }, html("b", {}, process.who)) },
    { title: "Program", key: (process) => [process.command, process.fate], cell: (process) => [html("code", {}, process.command), " ", faint(process.fate)] },
    { title: "Differs by", key: (process) => [process.differs === "", process.differs], cell: (process) => html("span", { class: "warning" }, process.differs) },
    { title: "Findings", class: "number", key: (process) => process.findings, cell: (process) => number(process.findings) },
    { title: "Growing", class: "number", key: growingOf, cell: (process) => number(growingOf(process)) },
    { title: "Tracked", class: "number", key: (process) => process.tracked, cell: (process) => size(process.tracked) },
    { title: "Memory", cell: (process) => sparkline(mainCurve(process), growingOf(process) ? "alarm" : "calm", highest) },
  ], choose, 16);
  table.show([...processes].sort((a, b) => (a.differs === "") - (b.differs === "")));
  return [comparison(processes), table.node];
}
