// Call stacks, with the user's lines quoted and other code folded.

// Innermost first.
function framesOf(stack) {
  const frames = [];
  for (let node = stack.node; node >= 0; node = report.nodes[2 * node]) frames.push(report.frames[report.nodes[2 * node + 1]]);
  return frames;
}

// The frames as {frames, fold, blamed}: one of the user's, or a run of one library's.
function runsOf(stack) {
  const runs = [];
  framesOf(stack).forEach((frame, index) => {
    const blamed = index === stack.blame;
    const fold = blamed ? "" : frame.fold;
    if (fold && runs.at(-1)?.fold === fold) runs.at(-1).frames.push(frame);
    else runs.push({ frames: [frame], fold, blamed });
  });
  return runs;
}

// "cudaMalloc in Load() model.cc:12".
function blameLine(stack) {
  const frame = framesOf(stack)[stack.blame];
  return html("span", { class: "code" }, stack.api, frame && [" in ", html("b", {}, frame.name), " ", faint(frame.place)]);
}

function sourceView({ first, line, lines }) {
  const numbered = (text, index) => `${String(first + index).padStart(5)}  ${text}\n`;
  return html("pre", {}, lines.map((text, index) => (first + index === line ? html("mark", {}, numbered(text, index)) : numbered(text, index))));
}

function frameView(frame, blamed) {
  const title = [frame.name, "  ", html("span", { class: "faint", title: frame.path }, frame.place)];
  if (!frame.source) return html("div", { class: blamed ? "frame blamed" : "frame" }, title);
  return disclosure(title, () => sourceView(frame.source), { class: blamed && "blamed", open: blamed && "" });
}

function stackView(stack) {
  const runView = ({ frames, fold, blamed }) =>
    fold ? disclosure(faint(`${counted(frames.length, "frame")} in ${fold}`), () => frames.map((frame) => frameView(frame, false)))
      : frameView(frames[0], blamed);
  return [stack.title !== "" && html("h3", {}, stack.title),
    html("div", { class: "stack code" }, html("div", { class: "frame" }, stack.api), runsOf(stack).map(runView),
      stack.cut && html("div", { class: "frame faint" }, "Some frames are missing; raise --depth to keep them."))];
}
