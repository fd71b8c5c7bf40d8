// Bundles the page into one HTML document, on standard output.
import { buildSync } from "esbuild";
import process from "node:process";
import { fileURLToPath, URL } from "node:url";

/** @param {string} entry @returns {string} */
function bundle(entry) {
	const path = fileURLToPath(new URL(entry, import.meta.url));
	const options = { entryPoints: [path], bundle: true, minify: true, write: false };
	return buildSync(options).outputFiles?.[0]?.text ?? "";
}

const policy =
	"default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; " +
	"connect-src 'self'; img-src data:";

process.stdout.write(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width">
<link rel="icon" href="data:,">
<title>opview</title>
<style>${bundle("src/style.css")}</style>
<div id="app"></div>
<noscript>This page needs JavaScript. opreport shows the same profile as text.</noscript>
<script type="module">${bundle("src/main.tsx")}</script>
`);
