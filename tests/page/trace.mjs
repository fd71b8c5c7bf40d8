// usage: node trace.mjs CASE, in the folder that tests/cli/trace.bats prepares.
import assert from "node:assert/strict";
import { report, runCase } from "./browser.mjs";
import { link, open } from "./helpers.mjs";

const titles = (page, kind) => page.locator(`.trace .${kind} > title`).allTextContents();

await runCase({
	async zoom(page) {
		// The shortest was preempted least. A sample that ends in the same pixel as a wait is not drawn.
		const { since, until } = report("--longest=regions").findLast(({ mostly }) =>
			mostly.endsWith("in rare"),
		);
		const [from, to] = [since, until].map(parseFloat);
		await open(page, "server", `view=trace&t0=${from}&t1=${to}`);
		await page.locator(".trace .slice", { hasText: "rare" }).first().waitFor();
		const truth = report("--by=symbol", "event:cpu-clock", `--since=${since}`, `--until=${until}`);
		const drawn = (await titles(page, "sample")).filter((title) => title.startsWith("rare:"));
		assert.ok(Math.abs(drawn.length - truth.find(({ symbol }) => symbol === "rare").samples) <= 2);

		await link(page, "Show all").click();
		await page.locator(".trace .wait", { hasText: "wait: sleep" }).click();
		await link(page, "ask_database").waitFor();
		await link(page, "Zoom to it").click();
		await page.locator(".trace .slice", { hasText: "ask_database" }).last().click();
		await page.locator(".source .hottest", { hasText: "usleep" }).waitFor();

		await open(page, "server", "view=trace");
		const { x, y, width } = await page.getByLabel("Trace").boundingBox();
		await page.mouse.move(x + 0.4 * width, y + 10);
		await page.mouse.down();
		await page.mouse.move(x + 0.5 * width, y + 10, { steps: 4 });
		await page.mouse.up();
		await page.waitForURL(/t0=0\.\d+&t1=/);
	},
	async build(page) {
		await open(page, "build", "view=trace");
		await page.locator(".trace .process").first().waitFor();
		const commands = (await titles(page, "process")).map((title) => title.split(" (")[0]);
		assert.equal(commands[0], "make -j2");
		assert.equal(
			commands.indexOf("./three 30 0 0"),
			commands.findIndex((text) => text.endsWith("; true")) + 1,
		);
		assert.ok(commands.indexOf("./three 5 0 0") < commands.indexOf("./three 30 0 0"));
	},
	async trimmed(page) {
		await open(page, "flood", "view=trace&only.symbol=main");
		await page.getByText("trace has dropped entries before").waitFor();
		await page.locator(".trace .region", { hasText: "endless (unfinished)" }).waitFor();
	},
	async cut(page) {
		const { ms } = report("--longest=regions").find(({ region }) => region === "all");
		await open(page, "flood", "view=trace&only.region=all");
		await page.getByText("holds only the trace's first").waitFor();
		const [title] = await titles(page, "region");
		assert.match(title, /^all: [\d.]+ m?s$/);
		const shown = parseFloat(title.slice("all: ".length)) * (title.endsWith("ms") ? 1 : 1000);
		assert.ok(Math.abs(shown - ms) < ms / 100, `${shown}, expected ${ms}`);
	},
	async filter(page) {
		await open(page, "build", "view=trace&only.symbol=hot_first");
		await page.locator(".trace .process").first().waitFor();
		const commands = (await titles(page, "process")).map((title) => title.split(" (")[0]);
		assert.deepEqual(commands.sort(), ["./three 30 0 0", "./three 5 0 0"]);
	},
});
