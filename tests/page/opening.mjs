// usage: node opening.mjs opview PAGE | speedscope PROFILE
// Prints the seconds from asking for the page until a frame after its flame graph is there.
import { readFileSync, writeFileSync } from "node:fs";
import { runCase } from "./browser.mjs";

async function time(page, url, selector) {
	const start = performance.now();
	await page.goto(url, { waitUntil: "commit" });
	await page.waitForFunction((wanted) => document.querySelector(wanted), selector);
	await page.evaluate(() => new Promise((done) => window.requestAnimationFrame(() => setTimeout(done))));
	console.log((performance.now() - start) / 1000);
}

await runCase({
	opview: (page, file) => time(page, `file://${file}#view=flame`, ".flame button"),
	// As speedscope's own command hands a file to its page.
	speedscope(page, file) {
		const index = new URL("../node_modules/speedscope/dist/release/index.html", import.meta.url);
		writeFileSync(`${file}.js`, `speedscope.loadFileFromBase64("profile.json", "${readFileSync(file, "base64")}")`);
		return time(page, `${index}#localProfilePath=${file}.js`, "canvas[class*=fill], div canvas ~ div canvas");
	},
});
