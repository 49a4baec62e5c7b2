// A flame graph with its root at the top. Only what is wide enough to see is drawn, so zooming shows more.

const TONES = ["calm", "warning", "alarm"];

// Each node's `weight` is its bytes and its handles. It takes the gravest tone of what lies below it.
function flameTree(rows) {
  const makeNode = (name, parent) => ({ name, parent, depth: parent ? parent.depth + 1 : 0, weight: [0, 0], tone: 0, children: new Map() });
  const root = makeNode("all", null);
  for (const row of rows) {
    for (const stack of row.stacks.filter((each) => each.weight)) {
      const names = runsOf(stack).map(({ frames, fold }) => (fold ? `[${fold}]` : `${frames[0].name}  ${frames[0].place}`)).reverse();
      let node = root;
      for (const name of [row.label, ...names, `${stack.api}  ${row.kind}`, null]) {
        node.weight[0] += stack.weight[0];
        node.weight[1] += stack.weight[1];
        if (node !== root) node.tone = Math.max(node.tone, TONES.indexOf(row.tone));
        if (name === null) break;
        if (!node.children.has(name)) node.children.set(name, makeNode(name, node));
        node = node.children.get(name);
      }
    }
  }
  return root;
}

function flameView(process) {
  const root = flameTree(process.rows);
  if (root.weight[1] === 0) return html("p", { class: "faint" }, "Nothing is alive.");
  const ROW = 21, NARROWEST = 0.003, MOST_BOXES = 3000;
  const graph = html("div", { class: "flames", role: "group", "aria-label": "Flame graph" });
  const readout = html("p", { class: "code", "aria-live": "polite" });
  let measure = root.weight[0] > 0 ? 0 : 1, zoomed = root, boxes = [];
  const describe = (node) => `${node.name}: ${size(node.weight[0])}, ${counted(node.weight[1], "handle")}`;

  function focusOn(box) {
    for (const each of boxes) each.button.tabIndex = each === box ? 0 : -1;
    box.button.focus({ preventScroll: true });
  }
  function zoomTo(node) {
    zoomed = node;
    draw();
    focusOn(boxes.find((box) => box.node === node));
  }
  function move(box, event) {
    if (event.key === "Escape") return zoomTo(root);
    const level = boxes.filter((each) => each.node.depth === box.node.depth);
    const targets = {
      ArrowLeft: level[level.indexOf(box) - 1], ArrowRight: level[level.indexOf(box) + 1],
      ArrowUp: boxes.find((each) => each.node === box.node.parent), ArrowDown: boxes.find((each) => each.node.parent === box.node),
    };
    if (!(event.key in targets)) return;
    event.preventDefault();
    if (!targets[event.key]) return;
    focusOn(targets[event.key]);
    targets[event.key].button.scrollIntoView({ block: "nearest" });
  }
  function buttonOf(box) {
    const { node, left, width } = box;
    const tell = () => (readout.textContent = describe(node));
    return html("button", {
      type: "button", class: TONES[node.tone], tabindex: node === zoomed ? 0 : -1, "aria-label": describe(node),
      style: `left:${100 * left}%;width:${100 * width}%;top:${ROW * node.depth}px`,
      onclick: () => zoomTo(node), onkeydown: (event) => move(box, event), onfocus: tell, onpointerenter: tell,
    }, width > 0.02 && node.name);
  }
  function draw() {
    boxes = [];
    for (let node = zoomed; node; node = node.parent) boxes.unshift({ node, left: 0, width: 1 });
    for (let next = boxes.length - 1; next < boxes.length && boxes.length < MOST_BOXES; ++next) {
      let { left } = boxes[next];
      for (const node of [...boxes[next].node.children.values()].sort((a, b) => b.weight[measure] - a.weight[measure])) {
        const width = node.weight[measure] / zoomed.weight[measure];
        if (!(width >= NARROWEST)) break;
        boxes.push({ node, left, width });
        left += width;
      }
    }
    refill(graph, boxes.map((box) => (box.button = buttonOf(box))));
    graph.style.height = `${ROW * (boxes.at(-1).node.depth + 1)}px`;
    readout.textContent = describe(zoomed);
    switches.forEach((button, index) => button.setAttribute("aria-pressed", String(index === measure)));
  }
  const switches = ["Bytes", "Count"].map((title, index) => html("button", {
    type: "button",
    onclick() {
      measure = index;
      if (zoomed.weight[measure] === 0) zoomed = root;
      draw();
    },
  }, title));
  draw();
  return [html("div", { class: "tools" }, html("span", {}, switches[0], " ", switches[1]), faint("Click or Enter zooms in, Escape zooms out, and the arrow keys move.")), readout, graph];
}
