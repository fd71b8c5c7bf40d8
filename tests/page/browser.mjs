// Chromium, or with BROWSER=firefox that, for the page's tests and benchmark.
// It may load nothing but files and loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import playwright from "playwright-core";

function launch() {
	// Only this driver, of WebDriver BiDi, works with a Firefox that is not patched.
	if (process.env.BROWSER === "firefox")
		return playwright._bidiFirefox.launch({ executablePath: "/usr/bin/firefox-esr" });
	return playwright.chromium.launch({
		executablePath: "/usr/bin/chromium",
		args: ["--enable-unsafe-swiftshader"],
	});
}

export async function withPage(use) {
	const browser = await launch();
	const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });
	const faults = [];
	page.setDefaultTimeout(30000);
	page.on("pageerror", (error) => faults.push(error.stack));
	page.on("dialog", (dialog) =>
		dialog.type() === "confirm" ? dialog.accept() : faults.push("a script ran"),
	);
	await page.route(/^https?:(?!\/\/127\.0\.0\.1:)/, (route) => {
		faults.push(`it asked for ${route.request().url()}`);
		return route.abort();
	});
	try {
		await use(page);
	} finally {
		await browser.close();
		assert.deepEqual(faults, []);
	}
}

/** The address at which speedscope's page opens `file`, as its own command hands one over. */
export function speedscopeUrl(file) {
	const index = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
	writeFileSync(
		`${file}.js`,
		`speedscope.loadFileFromBase64("profile.json", "${readFileSync(file, "base64")}")`,
	);
	return `${index}#localProfilePath=${file}.js`;
}

/** The rows of opreport's JSON. */
export function report(...words) {
	return JSON.parse(execFileSync("opreport", ["--format=json", ...words], { stdio: "pipe" })).rows;
}

/** A table of the page, as an object for each row. */
export async function rowsOf(page, label) {
	const table = page.getByRole("table", { name: label, exact: true });
	await table.waitFor();
	return table.evaluate((element) => {
		const [titles, ...rows] = Array.from(element.rows, (row) =>
			Array.from(row.cells, (cell) => (cell.querySelector("button") ?? cell).textContent),
		);
		const parse = (text) => (/^[-+]?[\d,.]+$/.test(text) ? Number(text.replaceAll(",", "")) : text);
		return rows.map((cells) =>
			Object.fromEntries(cells.map((text, i) => [titles[i], parse(text)])),
		);
	});
}

/** Runs the cases that the command line names. With SCREENSHOTS, a folder, it keeps a picture. */
export async function runCase(cases) {
	const [names, ...words] = process.argv.slice(2);
	await withPage(async (page) => {
		for (const name of names.split(",")) {
			await cases[name](page, ...words);
			if (process.env.SCREENSHOTS)
				await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
		}
	});
}
