// usage: node opening.mjs opview PAGE | speedscope PROFILE
// Prints the seconds from asking for the page until a frame after its flame graph is there.
import { runCase, speedscopeUrl } from "./browser.mjs";

async function time(page, url, isShown) {
	const start = performance.now();
	await page.goto(url, { waitUntil: "commit" });
	await page.waitForFunction(isShown);
	await page.evaluate(
		() => new Promise((done) => window.requestAnimationFrame(() => setTimeout(done))),
	);
	console.log((performance.now() - start) / 1000);
}

await runCase({
	opview: (page, file) =>
		time(page, `file://${file}#view=flame`, () => document.querySelector(".flame button")),
	speedscope: (page, file) =>
		time(page, speedscopeUrl(file), () => document.title.endsWith(" - speedscope")),
});
