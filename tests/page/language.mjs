// usage: node language.mjs language PAGE
// The page of the Python session that language_reports.bats describes.
import assert from "node:assert/strict";
import { runCase } from "./browser.mjs";

await runCase({
	async language(page, file) {
		await page.goto(`file://${file}`);
		await page.getByText("no unwind rules, in libpython.so").first().waitFor();
		await page.goto(`file://${file}#view=code&fn=work`);
		const hottest = page.getByRole("region", { name: "Source" }).locator(".hottest");
		assert.match(await hottest.textContent(), /500.*a \+= 1/);
		assert.equal(await page.getByRole("heading", { name: "Machine code" }).count(), 0);
	},
});
