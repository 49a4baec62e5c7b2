// Line charts over a run's time, read with the pointer or the arrow keys.

function pathOf(values, x, y) {
  const moves = (index) => index === 0 || values[index - 1] == null;
  const point = (value, index) => `${x(index).toFixed(1)} ${y(value).toFixed(1)}`;
  return values.map((value, i) => (value == null ? "" : moves(i) ? `M${point(value, i)}h0` : `L${point(value, i)}`)).join("");
}

// From zero to `highest`.
function sparkline(values, tone, highest = Math.max(...values)) {
  if (!(highest > 0)) return null;
  const path = pathOf(values, (index) => 1 + (94 * index) / Math.max(values.length - 1, 1), (value) => 20 - (18 * value) / highest);
  return svg("svg", { class: `spark ${tone}`, "aria-hidden": "true" }, svg("line", { x1: 0, x2: 96, y1: 21, y2: 21 }), svg("path", { d: path }));
}

// Round values from zero, the last of which is at least `highest`.
function ticksUpTo(highest, unit) {
  const least = Math.max(highest / unit / 4, 1e-9);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= least) * unit;
  return Array.from({ length: Math.ceil(highest / step) + 1 }, (_, index) => index * step);
}

// `chart` has a title, whether it is in bytes, and plots. Each plot has a name and values, and may have a colour and a step.
function lineChart(chart, step, marks) {
  const word = chart.bytes ? size : number;
  const stepOf = (plot) => plot.step ?? step;
  const length = Math.max(...chart.plots.map((plot) => plot.values.length * stepOf(plot)), ...marks.map((mark) => mark.time), 1e-3);
  const highest = Math.max(...chart.plots.flatMap((plot) => plot.values), 4);
  const levels = ticksUpTo(highest, chart.bytes ? 1024 ** Math.floor(Math.log2(highest) / 10) : 1);
  const left = 62, bottom = 148;
  let width = 0, at = length;
  const x = (time) => left + ((width - left - 14) * time) / length;
  const y = (value) => bottom - ((bottom - 8) * Math.max(value, 0)) / levels.at(-1);
  const colour = (index) => `color:var(--plot${chart.plots[index].colour ?? index})`;
  const cursor = svg("line", { class: "cursor", y1: 4, y2: bottom, visibility: "hidden" });
  const legend = html("div", { class: "legend", "aria-live": "polite" });

  function read(time, pointed) {
    at = Math.min(Math.max(time, 0), length);
    fill(cursor, { x1: x(at), x2: x(at), visibility: pointed ? "visible" : "hidden" }, []);
    const entries = chart.plots.map((plot, index) => {
      const value = plot.values[Math.min(Math.floor(at / stepOf(plot)), plot.values.length - 1)];
      return html("span", {}, html("i", { style: colour(index) }), `${plot.name} `, html("b", {}, value == null ? "?" : word(value)));
    });
    const near = pointed ? marks.filter((mark) => Math.abs(mark.time - at) <= length / 80).slice(-2) : [];
    refill(legend, faint(`at ${moment(at, length)}`), entries, near.map((mark) => html("span", { class: mark.failure ? "alarm" : "faint" }, mark.text)));
  }

  function draw() {
    width = picture.clientWidth;
    // Marks that fall on one pixel are drawn once.
    const drawn = new Map(marks.map((mark) => [`${Math.round(x(mark.time) / 3)} ${mark.failure}`, mark]));
    refill(picture,
      levels.map((level) => [svg("line", { x1: left, x2: x(length), y1: y(level), y2: y(level) }),
        svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, word(level).replace(".0 ", " "))]),
      ticksUpTo(length, timeUnit(length)[0]).filter((time) => time <= length)
        .map((time) => svg("text", { x: x(time), y: bottom + 16, "text-anchor": "middle" }, moment(time, length))),
      [...drawn.values()].map((mark) => svg("line", { class: mark.failure ? "failure" : "checkpoint", x1: x(mark.time), x2: x(mark.time), y1: 4, y2: bottom })),
      chart.plots.map((plot, index) => svg("path", { style: colour(index), d: pathOf(plot.values, (span) => x((span + 0.5) * stepOf(plot)), y) })).reverse(),
      cursor);
  }

  const picture = svg("svg", {
    tabindex: 0, role: "img", "aria-label": `${chart.title}. The arrow keys read its values.`,
    onpointermove: (event) => read(((event.clientX - picture.getBoundingClientRect().left - left) * length) / (x(length) - left), true),
    onpointerleave: () => read(length, false),
    onblur: () => read(length, false),
    onkeydown(event) {
      const time = { ArrowLeft: at - step, ArrowRight: at + step, Home: 0, End: length }[event.key];
      if (time === undefined) return;
      event.preventDefault();
      read(time, true);
    },
  });
  new ResizeObserver(draw).observe(picture);
  read(length, false);
  return html("figure", {}, html("figcaption", {}, chart.title), picture, legend);
}

function timeView(process) {
  if (process.charts.length === 0) return html("p", { class: "faint" }, "This run has no history: it was too short, or sampling was off.");
  const list = (failure, title) => {
    const marks = process.marks.filter((mark) => mark.failure === failure);
    const line = (mark) => html("p", {}, faint(moment(mark.time, process.duration), "  "), mark.text);
    const lines = html("div");
    return marks.length > 0 && disclosure(html("span", { class: failure ? "alarm" : "faint" }, title(marks.length)), () => [lines, paged(lines, marks, line, 50)]);
  };
  return [html("div", { class: "charts" }, process.charts.map((chart) => lineChart(chart, process.step, process.marks))),
    list(true, (count) => `Dashed: a failure at ${counted(count, "site")}`),
    list(false, (count) => `Dotted: ${counted(count, "checkpoint")}`)];
}
