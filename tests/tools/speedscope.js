// usage: node speedscope.js FILE
// Reads FILE with speedscope's own importer, and prints "PROFILE|UNIT|outer;inner|WEIGHT" for each
// stack that it found.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

// The package holds only the page's bundle. It is run up to where it has defined its importer.
const release = path.join(__dirname, "../node_modules/speedscope/dist/release");
const name = fs.readdirSync(release).find((file) => /^speedscope-.*\.js$/.test(file));
const bundle = fs.readFileSync(path.join(release, name), "utf8");
const loader = bundle.match(/\(await (\w+)\)\.importProfileGroupFromText/)[1];
const [start, importer] = bundle.match(`var ${loader}=Promise\\.resolve\\(\\)\\.then\\(\\(\\)=>(\\(.*?\\))\\);`);
const script = bundle.slice(0, bundle.indexOf(start)) + `return ${importer}})()`;

async function main(file) {
	const quiet = { log() {}, warn: console.error, error: console.error };
	const page = { console: quiet, TextDecoder, TextEncoder, setTimeout, navigator: {} };
	page.location = { hash: "", protocol: "file:" };
	page.window = page;
	const { importProfileGroupFromText } = vm.runInNewContext(script, page);
	const group = await importProfileGroupFromText(file, fs.readFileSync(file, "utf8"));

	for (const profile of group.profiles) {
		const stack = [];
		const enter = (node) => {
			stack.push(node.frame.name);
			if (node.getSelfWeight())
				console.log([profile.getName(), profile.getWeightUnit(), stack.join(";"),
					node.getSelfWeight()].join("|"));
		};
		profile.forEachCallGrouped(enter, () => stack.pop());
	}
}

main(process.argv[2]);
