// Prints what Chrome's parser makes of a trace: read_trace.mjs NODE_MODULES TRACE.
import { readFileSync } from "node:fs";

const engine = `${process.argv[2]}/@paulirish/trace_engine`;
await import(`${engine}/analyze-trace.mjs`);
const { TraceModel } = await import(`${engine}/models/trace/trace.js`);
const model = TraceModel.Model.createWithAllHandlers();
await model.parse(JSON.parse(readFileSync(process.argv[3], "utf8")).traceEvents);
const { Meta, Renderer } = model.parsedTrace().data;
const threads = [...Renderer.processes.values()].flatMap((each) => [...each.threads.values()]);
console.log(JSON.stringify({
  microseconds: Meta.traceBounds.range,
  processes: [...Meta.processNames.values()].map((event) => event.args.name),
  events: threads.flatMap((thread) => thread.entries.map((event) => event.name)),
}));
