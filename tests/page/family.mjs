// usage: node family.mjs. Orders processes that a test cannot record: very many, and two with one pid.
import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { buildSync } from "../../pp/page/node_modules/esbuild/lib/main.js";

const COUNT = 200000;

const entryPoints = [fileURLToPath(new URL("../../pp/page/src/trace.ts", import.meta.url))];
const [{ text }] = buildSync({
	entryPoints,
	bundle: true,
	format: "esm",
	write: false,
}).outputFiles;
const { processesOf } = await import(`data:text/javascript,${encodeURIComponent(text)}`);

// The first is the parent of all others.
const entries = Array.from({ length: COUNT }, (_, pid) => ({
	kind: "process",
	context: pid,
	detail: 0,
	start: pid,
	end: COUNT,
}));
const run = { value: (_, { context }) => String(context), text: () => "sh" };
const processes = processesOf(run, { contexts: { command: [] } }, entries);
assert.equal(processes.length, COUNT);
assert.ok(processes.every(({ pid, depth }, i) => pid === String(i) && depth === Math.min(i, 1)));

// Process 1 starts a 2, which starts 3. Long after, 3 starts another 2, which starts 4.
const life = (context, detail, start, end) => ({ kind: "process", context, detail, start, end });
const sample = (context, end) => ({ kind: "sample", context, start: end - 1, end });
const ids = ["0", "1", "2", "3", "4"];
const reused = processesOf(
	{ ...run, text: String },
	{ contexts: { command: ids, tid: ids, thread: ids } },
	[
		life(1, 0, 0, 99),
		life(2, 1, 10, 20),
		life(3, 2, 11, 90),
		sample(2, 15),
		life(2, 3, 50, 60),
		sample(2, 50.5),
		life(4, 2, 51, 52),
		sample(2, 55),
	],
);
assert.deepEqual(
	reused.map(({ pid, depth, start, end }) => `${pid} at ${depth}: ${start}-${end}`),
	["1 at 0: 0-99", "2 at 1: 10-20", "3 at 2: 11-90", "2 at 3: 50-60", "4 at 4: 51-52"],
);
assert.deepEqual(
	reused.flatMap(({ threads }) => threads.map(({ track, entries }) => [track, entries.length])),
	[
		["2", 1],
		["2.1", 2],
	],
);
