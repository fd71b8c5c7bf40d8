// usage: node control.mjs CASE URL PID
// Profiles the running process PID from the page of `opview --serve`.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { report, rowsOf, runCase } from "./browser.mjs";
import { sees, tab } from "./helpers.mjs";

const field = (page, label) => page.getByLabel(label, { exact: true });
const shows = (page, label, text) => field(page, label).filter({ hasText: text }).waitFor();
const click = (page, name) => page.getByRole("button", { name, exact: true }).click();
const alarms = (page, text) => page.getByRole("alert").filter({ hasText: text }).waitFor();
/** For tests/tools/relay.py. */
const setLink = (mode) => writeFileSync("link", mode);

async function press(page, name, answer) {
	await click(page, name);
	await shows(page, "Result", answer);
}

/** Whatever the page gets wrong, a test must not profile the whole machine. */
const barWideStarts = (page) =>
	page.route(
		({ pathname, searchParams }) => pathname.endsWith("/do/start") && !searchParams.has("pid"),
		(route) => route.abort(),
	);

async function openControl(page, url) {
	await barWideStarts(page);
	await page.goto(`${url}#view=control`);
	await field(page, "Count 1").waitFor();
}

await runCase({
	async control(page, url, pid) {
		await barWideStarts(page);
		await page.goto(url);
		await sees(page, "Record one with");
		await tab(page, "Control");
		await shows(page, "Status", "Daemon not running");
		await field(page, "Event 1").selectOption("cpu-clock");
		await field(page, "Count 1").fill("500000");
		await page.getByLabel("Stack depth").fill("32");
		await page.getByLabel("Only these processes").fill(pid);
		await press(page, "Start", "Profiler running");
		await shows(page, "Status", "cpu-clock:500000");
		await shows(page, "Log", "source: perf");
		await shows(page, "Status", /Samples: [1-9]\d\d/);
		await press(page, "Refresh", "Done");
		await page.getByLabel("Session name").fill("it's one");
		await press(page, "Save", /Signalling|Done/);
		await page.waitForTimeout(500);
		await press(page, "Stop", "Stopping");

		await tab(page, "Overview");
		assert.equal((await rowsOf(page, "Hot spots"))[0].symbol, "hot_first");
		await tab(page, "What is hot", "Code");
		await sees(page, "BURN(us)");
		await tab(page, "What changed", "Runs");
		assert.deepEqual(
			(await rowsOf(page, "Runs")).map((row) => row.run),
			["it's one", "current"],
		);
		await tab(page, "Control");
		await sees(page, /Start adds to the [\d,]+ samples that are not saved/);
		await press(page, "Reset", /Signalling|Done/);
		await tab(page, "Overview");
		await sees(page, "This is the saved session it's one");
		await rowsOf(page, "Hot spots");
		await tab(page, "Control");
		await shows(page, "Log", "ended");
	},
	/** opctl has saved a depth of 16, and the default event. */
	async form(page, url, pid) {
		await openControl(page, url);
		assert.equal(await page.getByLabel("Stack depth").inputValue(), "16");
		const usual = await field(page, "Event 1").inputValue();
		await click(page, "Add an event");
		await field(page, "Event 2").selectOption("page-faults");
		await page.getByLabel("Only these processes").fill(pid);
		await page.getByLabel("Duration").fill("soon");
		await click(page, "Start");
		const refusal = await page.locator(".notice", { hasText: "“Duration (s)”" }).textContent();
		assert.doesNotMatch(refusal, /--/);
		await page.getByLabel("Duration").fill("3");
		await tab(page, "Overview");
		const slowForm = [];
		await page.route("**/do/form*", (route) => slowForm.push(route), { times: 1 });
		await tab(page, "Control");
		assert.ok(await page.getByRole("button", { name: "Start", exact: true }).isDisabled());
		while (!slowForm.length) await page.waitForTimeout(10);
		await slowForm[0].continue();
		await press(page, "Start", "Profiler running");
		await shows(
			page,
			"Status",
			new RegExp(`Event 0: ${usual}.*Event 1: page-faults.*depth: 16`, "s"),
		);

		await tab(page, "Overview");
		await page.getByText("The profiler is running").waitFor({ state: "detached" });
		const [{ samples }] = report("--session-dir=session", "--by=event", `event:${usual}`);
		await page
			.getByRole("table", { name: "Events" })
			.getByText(samples.toLocaleString("en"), { exact: true })
			.waitFor();
		await tab(page, "Control");
		await shows(page, "Status", "Daemon not running");
	},
	/** Two sessions were saved, and there is no current one. */
	async saved(page, url) {
		await page.goto(`${url}#view=compare`);
		assert.deepEqual(
			(await rowsOf(page, "Lengths")).map((row) => row.run),
			["before: older", "now: newer"],
		);
	},
	async statusFault(page, url) {
		await openControl(page, url);
		await shows(page, "Status", "Daemon not running");
		const fail = (route) => route.fulfill({ status: 500, body: "it is busy\nWait." });
		await page.route("**/do/status*", fail);
		await sees(page, /it is busy/i);
		await page.unroute("**/do/status*", fail);
		await shows(page, "Status", "Daemon not running");
	},
	async outages(page, url, pid) {
		await openControl(page, url);
		await page.getByLabel("Only these processes").fill(pid);
		for (const mode of ["reset", "stall"]) {
			await press(page, "Start", "Profiler running");
			await shows(page, "Status", /Samples: [1-9]/);
			setLink(mode);
			await click(page, "Stop");
			await alarms(page, /Cannot reach there.*Stop failed.*the profiler was running/);
			await page.getByRole("navigation", { name: "Questions" }).waitFor();
			setLink("");
			await page.waitForTimeout(600);
			await press(page, "Try Stop again", "Stopping");
			await page.getByRole("alert").waitFor({ state: "detached" });
		}
		await sees(page, "Start adds to");
		// Short answers still pass, but no profile does. The list of runs may or may not.
		setLink("cut");
		await page.goto(`${url}#view=code`);
		await page.reload();
		await alarms(page, /Cannot reach there/);
		assert.doesNotMatch(await page.locator("#app").textContent(), /No readable|cannot find/i);
		setLink("");
		await page.waitForTimeout(600);
		await click(page, "Try again");
		await sees(page, "BURN(us)");
	},
	/** The server is an ordinary user's, whom sudo lets profile the system. */
	async delegated(page, url) {
		page.setDefaultTimeout(300000);
		await openControl(page, url);
		// This machine is a guest, and all of it is meant.
		await page.unrouteAll();
		await field(page, "Count 1").fill("4000000");
		await press(page, "Start", "Profiler running");
		await shows(page, "Status", /Source: module.*Samples: [1-9]\d\d/s);
		await press(page, "Stop", "Stopping");
		await tab(page, "Overview");
		assert.ok((await rowsOf(page, "Hot spots")).some((row) => row.symbol === "hot_first"));
	},
});
