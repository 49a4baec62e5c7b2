// Puts the sections together for one process at a time.

const byId = (id) => document.getElementById(id);
const several = report.processes.length > 1;

function showSection(id, content) {
  byId(id).hidden = !content;
  refill(byId(id).lastElementChild, content);
}

const chooser = html("select", { "aria-label": "The process shown", onchange: () => showProcess(report.processes[chooser.selectedIndex]) },
  report.processes.map((process) => html("option", {}, process.who + (process.differs && " (differs)"))));
const story = html("div");

function aboutView(process) {
  const facts = { Started: process && new Date(Math.min(process.start, 8e12) * 1000).toUTCString(), ...process?.facts, cudaledger: report.version };
  const known = Object.entries(facts).map(([name, value]) => [name, [value].flat().join(", ")]).filter(([, value]) => value);
  return [html("dl", {}, known.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)])),
    disclosure("The report as text", () => html("pre", { tabindex: 0 }, report.text))];
}

function showProcess(process) {
  for (const [id, view] of Object.entries({ time: timeView, findings: findingsView, flame: flameView, segments: segmentsView, contexts: contextsView }))
    showSection(id, process && view(process));
  showSection("about", aboutView(process));
  if (!process) return;
  chooser.selectedIndex = report.processes.indexOf(process);
  const first = process.rows.find((row) => row.tone !== "calm");
  refill(story,
    html("p", { class: "faint" }, html("code", {}, process.command), ` (${process.who}) ${process.fate}`),
    first && html("div", { class: "cause" },
      html("p", {}, html("span", { class: `label ${first.tone}` }, first.label), " ", html("b", {}, first.headline)),
      html("p", {}, faint(first.course === undefined ? "from " : "made by "), blameLine(first.stacks[0])), holdersView(first)),
    process.memory.map((line) => html("p", {}, html("b", {}, line.where), " ", line.text)),
    process.conclusion !== "" && html("p", {}, process.conclusion),
    process.notes.map((note) => html("p", { class: "faint" }, note)));
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  byId("theme").textContent = dark ? "Light theme" : "Dark theme";
}

function start() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  setTheme(preference.matches);
  preference.addEventListener("change", () => setTheme(preference.matches));
  byId("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.closest("input, select") || !byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });

  const opening = report.processes.find((process) => process.worst) ?? report.processes[0];
  document.title = `${report.verdict}${opening ? ` in ${opening.command}` : ""} - cudaledger`;
  byId("verdict").classList.toggle("alarming", report.alarming);
  const problems = html("div");
  const problemView = (problem) => html("p", {}, html("span", { class: "label alarm" }, "INCOMPLETE"), " ", problem);
  refill(byId("verdict"), problems, paged(problems, report.problems, problemView, 4),
    html("h1", { class: report.alarming ? "alarm" : "good" }, report.verdict.replace(/^./, (letter) => letter.toUpperCase())),
    several && html("p", {}, "Showing ", chooser, " of ", html("a", { href: "#processes" }, `${number(report.processes.length)} processes`)), story);
  showSection("processes", several && processesView(report.processes, (process) => {
    showProcess(process);
    chooser.focus();
  }));
  showProcess(opening);
  refill(document.querySelector("nav"), [...document.querySelectorAll("section:not([hidden]) > h2")]
    .map((heading) => html("a", { href: `#${heading.parentNode.id}` }, heading.textContent)));
}

start();
