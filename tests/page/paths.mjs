// usage: node paths.mjs CASE, in the folder that tests/cli/opview_paths.bats prepares.
// Each case follows links as a user would, and compares where it lands with opreport.
import assert from "node:assert/strict";
import { report, rowsOf, runCase } from "./browser.mjs";
import {
	agrees,
	aimsInView,
	back,
	box,
	changesAgree,
	compared,
	costOf,
	link,
	named,
	near,
	number,
	open,
	sees,
	tab,
} from "./helpers.mjs";

const HOT_WORK = "work (render.c)";
const sourceRow = (page, text) => page.locator(".source .row", { hasText: text });
const totalOf = (name) => named(report("--total"), "symbol", name).samples;

async function drag(page, from, to, endsOutside = false) {
	const tick = async (seconds) =>
		(
			await page
				.locator(".tick", { hasText: new RegExp(`^${seconds} s$`) })
				.locator("line")
				.boundingBox()
		).x;
	const [zero, one] = [await tick(0), await tick(1)];
	const { y } = await page.getByRole("img", { name: "Timeline" }).boundingBox();
	await page.mouse.move(zero + from * (one - zero), y + 30);
	await page.mouse.down();
	await page.mouse.move(zero + ((from + to) / 2) * (one - zero), y + (endsOutside ? 300 : 30), {
		steps: 3,
	});
	await page.mouse.move(zero + to * (one - zero), y + (endsOutside ? 300 : 30), { steps: 3 });
	await page.mouse.up();
}

await runCase({
	async flameToCode(page) {
		await open(page, "namesakes");
		await box(page, HOT_WORK).click();
		await link(page, "Its code").click();
		const { total } = await costOf(sourceRow(page, "render's loop"));
		assert.ok(total > 0.8 * totalOf(HOT_WORK));
		await sees(page, `total ${totalOf(HOT_WORK).toLocaleString("en")} (`);
		await link(page, "Its callers and callees").click();
		assert.equal((await rowsOf(page, "Callers"))[0].function, "render");
	},
	async callers(page) {
		await open(page, "namesakes", "view=code&fn=main");
		const call = await costOf(sourceRow(page, "the call of render"));
		assert.equal(call.total - call.own, totalOf("render"));
		const instruction = page.locator(".assembly .row", { hasText: "<render>" });
		const { own, total } = await costOf(instruction);
		assert.equal(total - own, totalOf("render"));
		await open(page, "namesakes", "view=code&fn=copy");
		assert.ok((await costOf(sourceRow(page, "the copying"))).total > 0.8 * totalOf("copy"));
		await page.locator(".source .heading", { hasText: /own.*total.*share/ }).waitFor();
	},
	async inlined(page) {
		await open(page, "namesakes", "view=flame");
		await box(page, "mix").click();
		await link(page, "Its code").click();
		const line = report("--by=line").find((row) => /mix\.h:/.test(row.line));
		assert.equal((await costOf(sourceRow(page, "the mixing"))).own, line.samples);
		assert.equal(await page.getByLabel("Inlined into").inputValue(), HOT_WORK);
		await page.getByLabel("Inlined into").selectOption("work (parse.c)");
		await page.locator(".assembly", { hasText: "parse.c:" }).waitFor();
	},
	async namesakes(page) {
		for (const file of ["render", "parse"]) {
			const { line } = report("--by=line").find((row) => row.line.includes(`/${file}.c:`));
			await open(page, "namesakes", `view=code&fn=work&at=${line}`);
			await sourceRow(page, `${file}'s loop`).waitFor();
			await page.locator(".source .chosen").waitFor();
		}
		await open(page, "namesakes", "view=table&by=line");
		await page.getByRole("link", { name: /mix\.h:\d+$/ }).click();
		await page.locator(".source .chosen", { hasText: "the mixing" }).waitFor();
		assert.match(await page.getByLabel("Function").locator(":checked").textContent(), /render\.c/);
	},
	async programs(page) {
		await open(page, "two");
		const truth = report("--session-dir=two", "--by=image,symbol");
		const shown = await rowsOf(page, "Hot spots");
		assert.deepEqual(
			shown.map(({ image, symbol, samples }) => [`/${image}`, symbol, samples]),
			truth.map(({ image, symbol, samples }) => [image, symbol, samples]),
		);
		await page.getByRole("link", { name: "Callers of main" }).first().click();
		await sees(page, "self 812 (");
	},
	async blocks(page) {
		await open(page, "python", "view=code&fn=_PyEval_EvalFrameDefault");
		await aimsInView(page, ".assembly");
		await open(page, "namesakes", `view=code&fn=${HOT_WORK}`);
		await aimsInView(page, ".scroll");
		const [hottest] = report("--by=address", "-i", HOT_WORK);
		await page.locator(".flow .aim").click();
		await page.waitForURL(/pc=/);
		assert.equal(
			`0x${await page.locator(".assembly .aim .address").textContent()}`,
			hottest.address,
		);
		await aimsInView(page, ".assembly");
	},
	async staleCode(page) {
		await open(page, "two", "view=code&fn=only_in_a&only.process=b");
		await sees(page, "No chosen sample is in only_in_a");
		assert.equal(await page.getByLabel("Function").locator(":checked").textContent(), "main in b");
		await open(page, "edited", "view=code&fn=main");
		await sees(page, /main\.c was modified after .* was built/);
	},
	async filters(page) {
		await open(page, "two", "only.process=b");
		assert.equal(
			(await rowsOf(page, "Events"))[0].samples,
			report("--session-dir=two", "--by=event", "--where=process=b")[0].samples,
		);
		await sees(page, "the filters above do not apply");
		await open(page, "events", "view=tree");
		await link(page, "on_clock").waitFor();
		await page.getByLabel("Event").selectOption("page-faults");
		await link(page, "on_faults").waitFor();
		await link(page, "on_clock").waitFor({ state: "detached" });
	},
	async reports(page) {
		await open(page, "ranks", "view=parallel");
		await sees(page, /1 of the 3 ranks/);
		await page.getByRole("columnheader", { name: "max s" }).first().waitFor();
		await page
			.getByRole("table", { name: "Balance of ranks" })
			.getByRole("link", { name: /\b1$/ })
			.first()
			.click();
		await agrees(page, "symbol", "--session-dir=ranks", "--where=rank=1");
		await open(page, "waits", "view=waits");
		await link(page, "shared_lock").click();
		const { seconds } = named(report("--session-dir=waits", "--waits"), "object", "shared_lock");
		const [, amount, unit] = /([\d.]+) (m?)s$/.exec(
			await page.locator(".flame button").first().getAttribute("title"),
		);
		near(amount / (unit ? 1000 : 1), seconds, seconds / 100);
		await back(page);
		await link(page, "wait_for_lock").click();
		await page.locator(".source .hottest", { hasText: "pthread_mutex_lock" }).waitFor();
		assert.match(page.url(), /event=off-cpu/);
	},
	async ranges(page) {
		await open(page, "namesakes", "view=timeline");
		assert.match(await page.locator(".lane text").textContent(), /^namesakes → renamed \d+$/);
		await drag(page, 0.1, 0.53, true);
		await page.locator(".chip", { hasText: "0 s to 1 s" }).waitFor();
		await tab(page, "What is hot");
		await agrees(page, "process", "--since=+0s", "--until=+1s");
		await open(page, "namesakes", "view=table&by=symbol&from=0.1&to=1.03");
		await page.locator(".chip", { hasText: "0.5 s to 1.5 s" }).waitFor();
		await open(page, "namesakes", "view=timeline&from=0.1&to=0.2");
		await sees(page, "No samples pass");
		await drag(page, 0.6, 0.7);
		await page.locator(".chip", { hasText: "0.5 s to 1 s" }).waitFor();
	},
	async history(page) {
		await open(page, "two", "view=flame&only.process=b");
		await box(page, "only_in_b").click();
		await page.locator(".chip").click();
		await page.locator(".chip").waitFor({ state: "detached" });
		assert.equal(await page.locator(".zoomed strong").textContent(), "only_in_b");

		await open(page, "two", "view=table&by=symbol&q=only");
		await page.evaluate(() => (window.location.hash += "_in_a"));
		await page.waitForFunction(
			() => document.querySelector("[type=search]")?.value === "only_in_a",
		);
		await back(page);
		await page.waitForFunction(() => document.querySelector("[type=search]").value === "only");

		await open(page, "two", "view=calls");
		await page
			.locator("summary", { hasText: /main.*; b$/ })
			.locator("small")
			.click();
		await link(page, "only_in_b").click();
		await page.getByRole("table", { name: "Callers" }).waitFor();
		await back(page);
		await link(page, "only_in_b").waitFor();

		await open(page, "two", "view=calls&inverted=1");
		await page.locator("summary", { hasText: /only_in_a.*70 samples, 70 end here/ }).waitFor();
	},
	async charts(page) {
		await open(page, "two", "view=counters");
		const tell = async (name, fraction) => {
			const chart = page.locator("figure", { hasText: name });
			const { width } = await chart.locator("svg").boundingBox();
			await chart.locator("svg").hover({ position: { x: fraction * width, y: 50 } });
			return chart.locator(".pointed", { hasText: ":" }).textContent();
		};
		assert.match(await tell("page-faults", 0.99), /: 1,000 events a second$/);
		assert.match(await tell("drift", 0.5), /: −5 %$/);
		const ticks = await page
			.locator("figure", { hasText: "drift" })
			.locator("g text")
			.allTextContents();
		assert.ok(ticks.some((tick) => tick.startsWith("−")));
	},
	async exact(page) {
		for (const event of ["heap-allocated", "off-cpu"]) {
			await open(page, "exact", `view=compare&event=${event}`);
			const rows = await changesAgree(page, compared("exact", `event:${event}`));
			assert.deepEqual(
				rows.filter((row) => row.significant).map((row) => row.symbol),
				["exact"],
			);
		}
	},
	async idleEnd(page) {
		await open(page, "idle", "view=compare&from=0&to=0.5");
		assert.equal((await rowsOf(page, "Changes"))[0].impact, 100);
		assert.equal(await page.getByText("differ in length").count(), 0);
		await open(page, "idle", "view=compare&from=0&to=1.5");
		await sees(page, "cuts only some of the runs");
	},
	async lengths(page) {
		await open(page, "lengths", "view=compare");
		assert.deepEqual(
			(await rowsOf(page, "Lengths")).map((row) => row.length),
			["18 s", "4 s"],
		);
		const rows = await changesAgree(page, compared("lengths", "--compare=rate"));
		assert.equal(rows[0].symbol, "slowed");
		assert.deepEqual(
			rows.filter((row) => row.significant).map((row) => row.symbol),
			["slowed", "removed"],
		);
		assert.match(await box(page, "removed").getAttribute("style"), /--shrank/);
		// Only the newer run has stacks.
		assert.match(await box(page, "slowed").getAttribute("style"), /--grew/);
		assert.match(await box(page, "steady").getAttribute("style"), /\) 0%/);
		for (const [basis, flag] of Object.entries({ shares: "share", totals: "events" })) {
			await page.getByLabel("Compare by").selectOption(basis);
			await sees(page, basis === "shares" ? "in points of share" : "the baseline's total");
			await changesAgree(page, compared("lengths", `--compare=${flag}`));
		}
		await page.getByLabel("Search").fill("remov");
		await link(page, "slowed").waitFor({ state: "detached" });
		await link(page, "removed").click();
		await sees(
			page,
			`own ${named(report("--session-dir=lengths", "--by=symbol", "session:previous"), "symbol", "removed").samples} (`,
		);
		await open(page, "job", "view=compare");
		await changesAgree(page, compared("job"));
	},
	async look(page) {
		await open(page, "long");
		await sees(page, "Hot spots");
		const questions = await page
			.getByRole("navigation", { name: "Questions" })
			.getByRole("link")
			.allTextContents();
		assert.deepEqual(questions, ["Overview", "What is hot", "Who calls it"]);
		await page.locator('.flame [title^="3 start-up frames"]').waitFor();
		const row = page.getByRole("table", { name: "Hot spots" }).locator("tbody tr").first();
		assert.ok((await row.boundingBox()).height < 30);
		assert.equal(
			await row.locator(".name").first().textContent(),
			"std::vector<…>::push_back(int)",
		);
		assert.ok((await row.locator(".name").first().getAttribute("title")).length > 1000);
		await open(page, "long", "view=flame&zoom=0.0");
		await page.locator(".zoomed", { hasText: "__libc_start_main" }).waitFor();

		await page.setViewportSize({ width: 390, height: 800 });
		for (const view of ["overview", "table", "code", "flame", "calls", "callers", "timeline"]) {
			await open(page, "namesakes", `view=${view}`);
			await page.locator(`[data-view=${view}] .filter`).waitFor();
			assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= 390, view);
		}
	},
	/** On a program that is not ours, every function of the first view leads to its own figures. */
	async real(page) {
		const truth = report("--session-dir=python", "--by=image,symbol");
		for (let place = 0; place < 6; place++) {
			await open(page, "python");
			const row = (await rowsOf(page, "Hot spots"))[place];
			const wanted = truth.find(
				({ image, symbol }) => symbol === row.symbol && image.endsWith(row.image),
			);
			assert.equal(row.samples, wanted.samples);
			await page
				.getByRole("table", { name: "Hot spots" })
				.locator(".function .name")
				.nth(place)
				.click();
			const status = await page.getByRole("status").filter({ hasText: /^own/ }).textContent();
			assert.equal(number(/own ([\d,]+)/.exec(status)[1]), wanted.samples);
		}
	},
});
