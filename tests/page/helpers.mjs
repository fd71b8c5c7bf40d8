// What the page's tests share: finding things in it, and holding them against opreport.
import assert from "node:assert/strict";
import { report, rowsOf } from "./browser.mjs";

export const CPU = "event:cpu-clock";

/** Loads the page afresh, as a link from elsewhere does. */
export async function open(page, file, state = "") {
	await page.goto("about:blank");
	await page.goto(`file://${process.cwd()}/${file}.html#${state}`);
}

// Firefox's driver does not see the end of a step within one document, so it is not asked to wait.
export const back = (page) => page.evaluate(() => window.history.back());
export const link = (page, name) =>
	page.getByRole("main").getByRole("link", { name, exact: true }).first();
export const box = (page, name) => page.locator(`.flame [title^="${name} in "]`).first();
export const sees = (page, text) => page.getByText(text).first().waitFor();
export const named = (rows, key, name) => rows.find((row) => row[key] === name);
export const near = (a, b, slack) => assert.ok(Math.abs(a - b) <= slack, `${a} is not ${b}`);
export const number = (text) => Number(text.replaceAll(",", ""));

/** Opens a question, and then perhaps one of its views. */
export async function tab(page, question, view) {
	const within = (name) =>
		page
			.getByRole("navigation", { name })
			.getByRole("link", { name: name === "Views" ? view : question, exact: true });
	await within("Questions").click();
	if (view) await within("Views").click();
}

export async function agrees(page, key, ...words) {
	await page.getByRole("columnheader", { name: key }).waitFor();
	const rows = await rowsOf(page, "Samples"),
		truth = report(`--by=${key}`, ...words);
	assert.ok(rows.length);
	for (const row of rows) {
		assert.equal(row.samples, named(truth, key, row[key]).samples);
		near(row.percent, named(truth, key, row[key]).percent, 0.006);
	}
	assert.equal(rows.length, Math.min(truth.length, 100));
}

/** opreport's comparison of a folder's previous and current sessions. */
export const compared = (dir, ...words) =>
	report(
		`--session-dir=${dir}`,
		"--by=symbol",
		...words,
		..."{ session:previous } { session:current }".split(" "),
	);

export async function changesAgree(page, truth) {
	const rows = await rowsOf(page, "Changes");
	assert.equal(rows.length, truth.length);
	for (const row of rows) {
		const wanted = named(truth, "symbol", row.symbol);
		near(row.impact, wanted.impact, 0.006);
		near(row.sigma, wanted.sigma, 0.06);
		assert.equal(row.significant === "*", wanted.significant);
	}
	return rows;
}

/** The own and total samples of the row of code that `locator` finds. */
export async function costOf(locator) {
	const read = async (name) => number(await locator.locator(name).textContent());
	return { own: await read(".own"), total: await read(".total") };
}

/** Waits until what the scrolling box `outer` aims at is within its view. */
export async function aimsInView(page, outer) {
	await page.waitForFunction((selector) => {
		const frame = document.querySelector(selector)?.getBoundingClientRect(),
			aim = document.querySelector(`${selector} .aim`)?.getBoundingClientRect();
		return frame && aim && aim.top >= frame.top && aim.bottom <= frame.bottom;
	}, outer);
}
