// Makes elements and words numbers. Text only ever becomes text nodes, never markup.
const report = JSON.parse(document.getElementById("report").textContent);

// A property named onEVENT is a listener, and any other an attribute. False and null are left out.
function fill(node, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child !== false && child != null) node.append(child);
  return node;
}
const html = (tag, properties = {}, ...children) => fill(document.createElement(tag), properties, children);
const svg = (tag, properties = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
const refill = (node, ...children) => (node.replaceChildren(), fill(node, {}, children));
const faint = (...children) => html("span", { class: "faint" }, children);

// Its content is made when it is first opened.
function disclosure(summary, makeContent, properties = {}) {
  const node = html("details", properties, html("summary", {}, summary));
  const complete = () => node.open && node.children.length === 1 && fill(node, {}, [makeContent()]);
  node.addEventListener("toggle", complete);
  complete();
  return node;
}

// Appends `size` items to `parent` at a time, and returns the button that asks for more.
function paged(parent, items, makeNode, size) {
  let shown = 0;
  const more = html("button", { type: "button", class: "more", onclick: showMore });
  function showMore() {
    fill(parent, {}, items.slice(shown, (shown += size)).map(makeNode));
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(Math.max(items.length - shown, 0))} left)`;
  }
  showMore();
  return more;
}

const number = (value) => value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 1 : 0 });
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

function size(bytes) {
  if (bytes < 0) return "-" + size(-bytes);
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  let unit = 0;
  for (bytes /= 1024; bytes >= 1023.5; bytes /= 1024) ++unit;
  return `${bytes.toFixed(bytes < 99.95 ? 1 : 0)} ${"KMGTPE"[unit]}iB`;
}

// The unit, as its seconds and its name, for the times of a run this long.
const timeUnit = (length) =>
  length < 300 ? [1, "s"] : length < 18000 ? [60, "min"] : length < 432000 ? [3600, "h"] : [86400, "d"];

function moment(seconds, length) {
  const [each, name] = timeUnit(length);
  return `${+(seconds / each).toPrecision(3)} ${name}`;
}
