// usage: node speedscope.mjs sandwich FILE
// Opens FILE in speedscope's own page, and prints its table: total, self and function.
import { runCase, speedscopeUrl } from "./browser.mjs";

await runCase({
	async sandwich(page, file) {
		await page.goto(speedscopeUrl(file));
		await page.getByText("Sandwich").click();
		await page.locator("tr td").first().waitFor();
		for (const row of await page.locator("tr").allInnerTexts())
			console.log(row.trim().replace(/\s+/g, " "));
	},
});
