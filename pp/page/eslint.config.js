// For the page, and for the tests' scripts. scripts/lint runs it from the project's root.
import js from "@eslint/js";
import typescript from "typescript-eslint";

const names =
	"Buffer TextDecoder TextEncoder URL URLSearchParams __dirname console document " +
	"getComputedStyle performance process require setTimeout window";

export default [
	js.configs.recommended,
	...typescript.configs.strict.map((config) => ({ ...config, files: ["**/*.{ts,tsx}"] })),
	{
		files: ["tests/**"],
		languageOptions: {
			globals: Object.fromEntries(names.split(" ").map((name) => [name, "readonly"])),
		},
	},
];
