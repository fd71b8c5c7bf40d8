// usage: node views.mjs CASE, in the folder that tests/cli/opview.bats prepares.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { report, rowsOf, runCase } from "./browser.mjs";
import {
	agrees,
	box,
	changesAgree,
	compared,
	CPU,
	link,
	named,
	near,
	open,
	sees,
} from "./helpers.mjs";

const counts = (rows, key) => Object.fromEntries(rows.map((row) => [row[key], row.samples]));

/** Gives opreport's rows for the same two sessions. */
async function openComparison(page, dir) {
	await open(page, dir, "view=compare&base=previous");
	return compared(dir);
}

await runCase({
	async overview(page) {
		await open(page, "division");
		assert.equal(
			(await rowsOf(page, "Events"))[0].samples,
			report("--session-dir=division", "--by=event")[0].samples,
		);
		assert.equal((await rowsOf(page, "Hot spots"))[0].symbol, "division");
		await sees(page, "A division or square root is hot");
		await page.locator(".advice a").first().click();
		await page.locator(".chosen", { hasText: "the division" }).waitFor();
		await page.goBack();
		await sees(page, "./faults hot-division");
	},
	async tree(page) {
		await open(page, "all", "view=tree");
		await page.locator("summary", { hasText: "session current" }).waitFor();
		await page.locator(".tree .leaf a").first().click();
		await page.locator(".pane .chosen").first().waitFor();
		await page.goBack();
		await page.locator("summary", { hasText: "session previous" }).click();
		await page.locator("summary", { hasText: "hot_first" }).nth(1).waitFor();
	},
	async table(page) {
		for (const key of ["process", "image", "symbol", "line", "cpu", "pid"]) {
			await open(page, "all", `view=table&by=${key}`);
			await agrees(page, key, CPU);
		}
		await open(page, "all", "view=table");
		await link(page, "three").click();
		await page.getByRole("link", { name: /^three \d+$/ }).click();
		await page.getByRole("link", { name: /^\/.*\/three$/ }).click();
		await page.getByRole("button", { name: "symbol" }).click();
		await page.getByLabel("Search").fill("HOT_");
		await page.waitForURL(/q=HOT_/);
		await page.reload();
		assert.deepEqual(
			(await rowsOf(page, "Samples")).map((row) => row.symbol),
			["hot_first", "hot_second", "hot_third"],
		);
		await link(page, "hot_second").click();
		await page
			.getByRole("link", { name: /^\/.*three\.c:\d+$/ })
			.first()
			.click();
		await page.locator(".chosen", { hasText: "BURN(us)" }).waitFor();
		await page.goBack();
		await sees(page, "symbol: hot_second");
	},
	async code(page) {
		await open(page, "inlines", "view=code");
		await sees(page, /inlined \w+/);
		const shown = await page.locator(".assembly .row").evaluateAll((rows) =>
			rows.flatMap(({ children }) =>
				children[0].textContent
					? [
							{
								address: `0x${children[3].textContent}`,
								samples: Number(children[0].textContent.replace(",", "")),
							},
						]
					: [],
			),
		);
		const name = (await page.getByLabel("Function").locator(":checked").textContent()).split(
			" in ",
		)[0];
		assert.deepEqual(
			counts(shown, "address"),
			counts(report("--session-dir=inlines.d", "--by=address", "-i", name), "address"),
		);
		assert.ok(await page.locator(".arrows .back").count());
		await page.locator(".flow a", { hasText: "loop depth" }).first().click();
		await page.locator(".assembly .chosen").first().waitFor();
	},
	async flame(page) {
		const truth = named(report("--total", CPU), "symbol", "hot_first");
		await open(page, "all", "view=flame");
		assert.ok(
			(await box(page, "hot_first").getAttribute("title")).includes(
				`: ${truth.samples.toLocaleString("en")} samples`,
			),
		);
		await box(page, "hot_third").click();
		await box(page, "hot_first").waitFor({ state: "detached" });
		await page.getByLabel("Inverted").check();
		await page.waitForFunction(
			() => document.querySelector(".flame").children[1].textContent === "hot_first",
		);
		await page.getByLabel("Inverted").uncheck();
		await page.getByLabel("Event").selectOption("off-cpu");
		await box(page, "wait_for_lock").waitFor();
		await page.getByLabel("Event").selectOption("cpu-clock");
		await page.getByLabel("Search").fill("hot_first");
		await sees(page, `Matches: ${truth.percent.toFixed(2)}%`);
	},
	async calls(page) {
		await open(page, "all", "view=calls");
		await link(page, "hot_first").waitFor();
	},
	async callers(page) {
		await open(page, "all", "view=calls");
		await link(page, "main").click();
		const totals = report("--total", CPU);
		assert.equal(
			named(await rowsOf(page, "Callees"), "function", "hot_second").samples,
			named(totals, "symbol", "hot_second").samples,
		);
		await link(page, "hot_second").click();
		await page.getByRole("table", { name: "Callers" }).getByText("main", { exact: true }).waitFor();
	},
	async timeline(page) {
		await open(page, "all", "view=table&by=symbol&from=0.3&to=0.9");
		await agrees(page, "symbol", CPU, "--since=+0.3s", "--until=+0.9s");
		await open(page, "division", "view=timeline");
		await sees(page, "This profile has no time slices");
		assert.equal(await page.locator(".lane").count(), 1);
		await open(page, "job", "view=timeline&lanes=rank");
		await sees(page, "rank 1");
		await open(page, "all", "view=timeline&lanes=cpu");
		await sees(page, /^cpu \d/);
		await page.getByLabel("Lanes").selectOption("thread");
		const { x, y, width } = await page.getByRole("img", { name: "Timeline" }).boundingBox();
		await page.mouse.move(x + 0.3 * width, y + 30);
		await page.mouse.down();
		await page.mouse.move(x + 0.5 * width, y + 30, { steps: 4 });
		await page.mouse.up();
		await page.locator(".chip", { hasText: " s to " }).waitFor();
	},
	async counters(page) {
		await open(page, "all", "view=counters");
		for (const name of ["page-faults", "faults-per-second"]) {
			await page.getByRole("img", { name }).locator("circle").nth(2).waitFor();
		}
	},
	async waits(page) {
		await open(page, "all", "view=waits");
		const row = named(await rowsOf(page, "Locks, I/O and other waits"), "object", "shared_lock");
		near(row.seconds, named(report("--waits"), "object", "shared_lock").seconds, 0.001);
	},
	async data(page) {
		await open(page, "places", "view=data");
		assert.equal(named(await rowsOf(page, "Samples"), "data", "zeroed_table").samples, 3000);
		assert.ok((await rowsOf(page, "Cache lines")).length);
	},
	async parallel(page) {
		await open(page, "job", "view=parallel");
		const truth = named(report("--session-dir=job", "--balance=rank"), "symbol", "work");
		near(named(await rowsOf(page, "Balance of ranks"), "symbol", "work").max, truth.max, 0.001);
		assert.match((await rowsOf(page, "OpenMP regions"))[0].region, /^uneven \(openmp\.c:/);
	},
	async runs(page) {
		await open(page, "all", "view=runs&follow=hot_third");
		assert.deepEqual(
			(await rowsOf(page, "Runs")).map((row) => row.run),
			["previous", "current"],
		);
		for (const { run, own } of await rowsOf(page, "Trend")) {
			near(
				own,
				named(report("--by=symbol", CPU, `session:${run}`), "symbol", "hot_third").weight / 1e9,
				0.001,
			);
		}
	},
	async compare(page) {
		await open(page, "all", "view=runs&basis=totals");
		await link(page, "as the baseline").click();
		const truth = report(
			"--by=symbol",
			CPU,
			"{",
			"session:previous",
			"}",
			"{",
			"session:current",
			"}",
		);
		for (const name of ["hot_first", "hot_third"]) {
			const row = named(await rowsOf(page, "Changes"), "symbol", name);
			near(row.impact, named(truth, "symbol", name).impact, 0.006);
			near(row.sigma, named(truth, "symbol", name).sigma, 0.06);
		}
		assert.match(await box(page, "hot_first").getAttribute("style"), /--grew/);
		assert.match(await box(page, "hot_third").getAttribute("style"), /--shrank/);
	},
	async heap(page) {
		await open(page, "heap", "view=code&event=heap-live&fn=leak_large");
		await page.getByRole("region", { name: "Source" }).getByText("41.9 MB").first().waitFor();
		await open(page, "heap", "view=runs&event=heap-live");
		await link(page, "as the baseline").click();
		const rows = await rowsOf(page, "Changes");
		assert.equal(named(rows, "symbol", "leak_large").bytes, 40 << 20);
		assert.equal(named(rows, "symbol", "leak_unrolled").baseline, 16 << 20);
	},
	async significance(page) {
		await open(page, "known", "view=runs");
		await link(page, "as the baseline").click();
		const runs = "{ session:previous } { session:current }".split(" ");
		const truth = report("--session-dir=known", "--by=symbol", CPU, ...runs);
		const rows = await rowsOf(page, "Changes");
		assert.deepEqual(new Set(rows.map((row) => row.significant)), new Set(["*", ""]));
		for (const row of rows)
			assert.equal(row.significant === "*", named(truth, "symbol", row.symbol).significant);
	},
	async means(page) {
		for (const [base, basis, flag] of [
			["before", "totals", "events"],
			["before", "rates", "rate"],
			["before", "shares", "share"],
			["long-before", "totals", "events"],
		]) {
			await open(page, "repeated", `view=compare&run=after&base=${base}&basis=${basis}`);
			const runs = `--compare=${flag} { session:${base} } { session:after }`.split(" ");
			const truth = report("--session-dir=repeated", "--by=symbol", ...runs);
			const rows = await rowsOf(page, "Changes");
			assert.deepEqual(new Set(rows.map((row) => row.significant)), new Set(["*", ""]));
			for (const row of rows) {
				const wanted = named(truth, "symbol", row.symbol);
				assert.deepEqual(
					[row.samples, row.baseline, row.significant === "*"],
					[wanted.samples, wanted.baseline_samples, wanted.significant],
				);
				near(row.impact, wanted.impact, 0.006);
				near(row.sigma, wanted.sigma, 0.06);
			}
		}
	},
	async doubts(page) {
		for (const [base, warning] of Object.entries({
			doubled: "is a copy of another file",
			user: "Only current was sampled in the kernel",
			stripped: "In stripped, app has no names",
		})) {
			await open(page, "doubts", `view=compare&run=current&base=${base}`);
			await sees(page, warning);
		}
		await open(page, "doubts", "view=compare&run=current&base=mixed&from=0&to=0.5");
		await sees(page, "mixed has no time slices");
		await open(page, "doubts", "view=compare&run=current&base=mixed");
		assert.equal(named(await rowsOf(page, "Changes"), "symbol", "work").baseline, 400);
		assert.equal(await page.locator(".warning").count(), 0);
		await open(page, "doubts", "view=runs&follow=work");
		assert.equal(named(await rowsOf(page, "Trend"), "run", "mixed").own, 0.4);
	},
	async appended(page) {
		for (const [state, words] of Object.entries({
			"view=compare&run=twice&base=once&event=cpu-clock": "twice sums 2 appended recordings",
			"view=compare&run=twice&base=once&event=page-faults": "not known for how long",
			"view=compare&run=failed&base=once": "Run 1 of failed ended with status 3",
			"view=table&run=failed&event=page-faults": "failed has no samples of page-faults",
			"view=table&by=symbol&run=sliced&from=0&to=0.1": "every range leaves them out",
		})) {
			await open(page, "appended", state);
			await sees(page, words);
		}
		const inRange = await rowsOf(page, "Samples");
		assert.deepEqual(
			inRange.map(({ symbol, samples }) => [symbol, samples]),
			[["work", 40]],
		);
		await open(page, "appended", "view=runs&follow=work");
		assert.equal(named(await rowsOf(page, "Runs"), "run", "threads").samples, 1000);
		assert.notEqual(named(await rowsOf(page, "Trend"), "run", "counts").own, 0.2);
		await open(page, "appended", "view=timeline&run=threads&only.tid=1");
		await page.locator(".lane").first().waitFor();
		assert.equal(await page.locator(".lane").count(), 1);
	},
	async frank(page) {
		for (const [pair, words] of Object.entries({
			"run=system&base=current": "system spent 0.9 s in the kernel",
			"run=current&base=cut": "In cut, 100% of the stacks are cut",
			"run=current&base=counted": "counted has only ocount's totals",
			"run=recounted&base=counted": "every difference has a star",
			"run=import2&base=import1": "of one command, so totals fit",
			"run=bare2&base=bare1": "bare is stripped and the runs have different builds",
		})) {
			await open(page, "frank", `view=compare&${pair}`);
			await sees(page, words);
		}
		await open(page, "frank", "view=code&run=gone");
		await sees(page, "is missing or has changed");
		await open(page, "frank", "view=runs&follow=work");
		await sees(page, "runs of unknown order");
		assert.equal(await page.getByText("1970").count(), 0);
		const trend = await rowsOf(page, "Trend");
		assert.equal(named(trend, "run", "cut").own, 0.4);
		for (const run of ["gone", "counted"]) assert.notEqual(named(trend, "run", run).own, 0);
	},
	async levels(page) {
		await open(page, "levels", "event=heap-live");
		await sees(page, "the sum over 2 runs");
		await open(page, "levels", "view=table&event=heap-live");
		await sees(page, "the sum over 2 runs");
		await open(page, "levels", "view=timeline&event=heap-live");
		const bars = await page.locator(".timeline path[d*=H]").last().getAttribute("d");
		const heights = [...bars.matchAll(/v(-[\d.]+)/g)].map(([, height]) => height);
		assert.deepEqual(heights, Array(4).fill(heights[0]));
	},
	async longWaits(page) {
		const rows = await changesAgree(page, await openComparison(page, "slept"));
		assert.equal(named(rows, "symbol", "longer").significant, "*");
	},
	async masks(page) {
		await changesAgree(page, await openComparison(page, "masks"));
		assert.equal(await page.getByLabel("Compare by").inputValue(), "shares");
	},
	async mixedCounts(page) {
		await open(page, "mixed", "view=compare&base=previous&basis=totals");
		await sees(page, "at several counts");
		assert.equal(await page.getByLabel("Compare by").inputValue(), "shares");
		const rows = await rowsOf(page, "Changes");
		assert.deepEqual(
			["one", "two"].map((name) => named(rows, "symbol", name).impact),
			[25, -25],
		);
	},
	async starts(page) {
		await open(page, "starts", "view=flame");
		await box(page, "rest").waitFor();
		assert.deepEqual(
			await page.locator(".flame button", { hasText: /start|cut/ }).allTextContents(),
			["3 start-up frames", "[cut]"],
		);
		await box(page, "start_thread").waitFor();
		await open(page, "starts", "view=flame&q=_start&unfolded=1");
		const share = await page.getByText(/^Matches: /).textContent();
		assert.notEqual(share, "Matches: 0.00%");
		await open(page, "starts", "view=flame&q=_start");
		await page.locator(".flame .match", { hasText: "3 start-up frames" }).waitFor();
		assert.equal(await page.getByText(/^Matches: /).textContent(), share);
	},
	async waiter(page) {
		await open(page, "known", "view=waits");
		const row = named(await rowsOf(page, "Locks, I/O and other waits"), "object", "big_lock");
		assert.equal(row.waiter, "often");
	},
	async numberedZoom(page) {
		await open(page, "shrunk", "view=compare&base=previous&basis=totals&zoom=0");
		await page.locator(".zoomed", { hasText: "steady" }).waitFor();
	},
	async idleFunctions(page) {
		for (const [hash, name] of [
			["view=waits", "release"],
			["view=overview", "take"],
		]) {
			await open(page, "idle", hash);
			await link(page, name).click();
			await page.waitForURL(/view=code/);
			const chosen = page.getByLabel("Function", { exact: true }).locator("option:checked");
			assert.equal(await chosen.textContent(), `${name} in app`);
		}
	},
	async chosenWaiters(page) {
		for (const [flag, object] of Object.entries({ "-i": "read_lock", "-e": "write_lock" })) {
			const truth = report("--session-dir=chosen", "--waits", flag, "reader");
			await open(page, `chosen${flag}`, "view=waits");
			for (const rows of [truth, await rowsOf(page, "Locks, I/O and other waits")])
				assert.deepEqual(
					rows.filter((row) => row.wait === "lock").map((row) => row.object),
					[object],
				);
			await link(page, object).click();
			await box(page, "futex_wait").waitFor();
		}
	},
	async keyboard(page) {
		await open(page, "all", "theme=dark");
		await sees(page, "Hot spots");
		for (const key of [...Array(3).fill("Tab"), "Enter"]) await page.keyboard.press(key);
		await page.locator("[data-view=flame] .flame button").first().focus();
		for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
		await page.waitForURL(/view=flame.*zoom=k\w+\.k\w+/);
		assert.equal(
			await page.evaluate(() => getComputedStyle(document.body).backgroundColor),
			"rgb(23, 25, 29)",
		);
	},
	async text(page) {
		for (const view of ["overview", "tree", "code", "flame", "calls", "callers"]) {
			await open(page, "odd", `view=${view}`);
			await page.locator(`[data-view=${view}]`).waitFor();
			await page.waitForFunction(() =>
				document
					.querySelector("main")
					.textContent.includes("</script><img src=x onerror=alert(1)>"),
			);
			assert.equal(await page.locator("img").count(), 0);
		}
	},
	async missing(page) {
		execFileSync("opview", ["--no-source", "--session-dir=division", "-o", "bare.html"]);
		await open(page, "bare", "view=code");
		await sees(page, "The source was left out");
		assert.equal(await page.getByText("the division */").count(), 0);
		for (const [view, remedy] of [
			["waits", "--off-cpu"],
			["counters", "--counters"],
			["data", "--data-address"],
			["compare", "--saved"],
		]) {
			await open(page, "bare", `view=${view}`);
			await sees(page, remedy);
		}
		await open(page, "moved", "view=code");
		await sees(page, "--search-dirs");
	},
});
