// usage: node guests.mjs CASE, in a folder with a guest's session in ./here and its page in here.html.
import assert from "node:assert/strict";
import { report, rowsOf, runCase } from "./browser.mjs";
import { costOf, named, open } from "./helpers.mjs";

const HERE = "--session-dir=here";

/** Opens the hottest of the functions that `isWanted`, and gives the text of its instructions. */
async function hottestCode(page, isWanted) {
	const { symbol } = report(HERE, "--by=image,symbol").find(isWanted);
	await open(page, "here");
	await page
		.getByRole("table", { name: "Hot spots" })
		.getByRole("link", { name: symbol, exact: true })
		.click();
	const truth = report(HERE, "--by=address", "-i", symbol);
	const row = page.locator(".assembly .row", {
		has: page.locator(".address", { hasText: truth[0].address.slice(2) }),
	});
	assert.equal((await costOf(row)).own, truth[0].samples);
	return (await page.locator(".assembly code").allTextContents()).join("\n");
}

await runCase({
	async kernel(page) {
		assert.match(await hottestCode(page, ({ image }) => image === "vmlinux"), /%r/);
	},
	async arm64(page) {
		assert.match(await hottestCode(page, ({ symbol }) => symbol === "leaf"), /\bb\.(ne|gt)\b/);
		assert.ok(await page.locator(".arrows .back").count());
	},
	async tracedWaker(page) {
		const { since, until } = named(
			report(HERE, "--longest=waits", "--where=object=shared_lock"),
			"wait",
			"lock",
		);
		await open(
			page,
			"here",
			`view=trace&only.process=waits&t0=${parseFloat(since)}&t1=${parseFloat(until)}`,
		);
		await page
			.locator(".trace .wait", { hasText: "shared_lock" })
			.filter({ has: page.locator(".wide") })
			.first()
			.click();
		const details = page.getByRole("region", { name: "Details" });
		await details
			.getByRole("link", { name: /pthread_mutex_unlock/ })
			.first()
			.waitFor();
		const [, tid] = /in thread waits (\d+)/.exec(await details.textContent());
		await details.getByRole("link", { name: /^thread waits/ }).click();
		await page.waitForURL(/track=/);
		assert.doesNotMatch(page.url(), new RegExp(`track=${tid}\\b`));
	},
	async wakers(page) {
		await open(page, "here", "view=waits");
		const truth = named(report(HERE, "--wakers"), "object", "shared_lock");
		assert.equal(named(await rowsOf(page, "Wakers"), "object", "shared_lock").waits, truth.waits);
		await page
			.getByRole("table", { name: "Wakers" })
			.getByRole("link", { name: "hold_lock", exact: true })
			.first()
			.click();
		await page.locator(".source .row", { hasText: "pthread_mutex_unlock" }).first().waitFor();
	},
});
