// usage: node control.mjs control URL PID
// Profiles the running process PID from the page of `opview --serve`.
import assert from "node:assert/strict";
import { rowsOf, runCase } from "./browser.mjs";

await runCase({
	async control(page, url, pid) {
		const tab = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
		const shows = (label, text) =>
			page.getByLabel(label, { exact: true }).filter({ hasText: text }).waitFor();
		async function press(name, answer) {
			await page.getByRole("button", { name, exact: true }).click();
			await shows("Result", answer);
		}

		await page.goto(url);
		await page.getByText("Record one with").waitFor();
		await tab("Control");
		await shows("Status", "Daemon not running");
		await page.getByLabel("Event 1").selectOption("cpu-clock");
		await page.getByLabel("Count 1").fill("500000");
		await page.getByLabel("Stack depth").fill("32");
		await page.getByLabel("Only these processes").fill(pid);
		await press("Start", "Profiler running");
		await shows("Status", "cpu-clock:500000");
		await shows("Log", "source: perf");
		await page.waitForTimeout(500);
		await press("Refresh", "Done");
		await page.getByLabel("Session name").fill("it's one");
		await press("Save", /Signalling|Done/);
		await page.waitForTimeout(500);
		await press("Stop", "Stopping");

		await tab("Overview");
		assert.equal((await rowsOf(page, "Hot spots"))[0].symbol, "hot_first");
		await tab("Code");
		await page.getByText("BURN(us)").first().waitFor();
		await tab("Runs");
		assert.deepEqual(
			(await rowsOf(page, "Runs")).map((row) => row.run),
			["it's one", "current"],
		);
		await tab("Control");
		await press("Reset", /Signalling|Done/);
		await tab("Overview");
		await page.getByText("has no sample").or(page.getByText("Cannot find the session")).waitFor();
		await tab("Control");
		await shows("Log", "ended");
	},
});
