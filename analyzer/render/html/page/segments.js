// A map of each cache: one bar for each segment, filled where blocks are in use.

function segmentBar(segment, largest) {
  const text = `${size(segment.used)} of ${size(segment.bytes)} in use`;
  const share = (bytes) => `${(100 * bytes) / segment.bytes}%`;
  // The smallest segments would be too narrow to see at a linear scale.
  const width = Math.max(100 * Math.sqrt(segment.bytes / largest), 3);
  return svg("svg", { class: "segment", style: `width:calc(${width}% - 4px)`, role: "img", "aria-label": text }, svg("title", {}, text),
    segment.runs.map(([start, end]) => svg("rect", { x: share(start), width: share(Math.max(end - start, segment.bytes / 500)), height: "100%" })));
}

function segmentsView(process) {
  return process.segment_maps.length > 0 && process.segment_maps.map((map) => [
    html("p", {}, html("b", {}, map.title), faint(", as the ledger was read. Blue is in use. A bar's width follows the square root of its size.")),
    html("div", { class: "segments" }, map.segments.map((segment) => segmentBar(segment, map.segments[0].bytes))),
    map.omitted > 0 && html("p", { class: "faint" }, `The smallest ${number(map.omitted)} are not drawn.`)]);
}
