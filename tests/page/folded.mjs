// usage: node folded.mjs CASE, in the folder that tests/cli/many_stacks.bats prepares.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { rowsOf, runCase } from "./browser.mjs";
import { agrees, box, open, sees } from "./helpers.mjs";

const { totals, selves, calls } = JSON.parse(readFileSync("truth.json"));
const integer = (count) => count.toLocaleString("en-US");

await runCase({
	async folded(page) {
		await open(page, "many", "view=flame");
		await sees(page, "are drawn as [folded]");
		await box(page, "hot").waitFor();
		await open(page, "many", "view=table&by=symbol");
		await agrees(page, "symbol");

		await open(page, "many", "view=callers&fn=f7");
		await sees(page, `total ${integer(totals.f7)} samples`);
		await sees(page, `self ${integer(selves.f7)} (`);
		const callers = await rowsOf(page, "Callers"),
			callees = await rowsOf(page, "Callees");
		assert.deepEqual([callers.length, callees.length], [21, 20]);
		for (const row of callers) assert.equal(row.samples, calls[`${row.function} f7`]);
		for (const row of callees) assert.equal(row.samples, calls[`f7 ${row.function}`]);

		// No frame of this one is left.
		await open(page, "many", "view=code&fn=rare");
		await sees(page, /own 0 .*, total 1 \(/);
	},
	async filtered(page) {
		await open(page, "many", "view=callers&fn=f7&only.tid=1");
		await sees(page, "With a filter, these totals leave those calls out");
		assert.ok((await rowsOf(page, "Callers")).some((row) => row.function === "[folded]"));
	},
	async narrowed(page) {
		await open(page, "few", "view=flame");
		await box(page, "rare").waitFor();
		assert.equal(await page.getByText("[folded]").count(), 0);
	},
});
