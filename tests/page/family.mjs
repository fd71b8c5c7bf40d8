// usage: node family.mjs. Orders more processes than a test has the time to record.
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
