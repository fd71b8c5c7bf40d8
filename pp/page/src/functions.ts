// Functions: their short names, the links to them, and which one a link means.
import { greatest } from "d3-array";
import { add, type Count, countOf, type Run, type Sample } from "./run";
import { type Changes, link } from "./state";

const LONGEST_NAME = 60;
/** An operator's name counts as one, so that its brackets open and close nothing. */
const LETTERS = /operator(?:[-<>=]+|\(\))|./gs;

/** Puts "…" in place of what the outermost of these brackets hold. */
function foldBrackets(name: string, open: string, close: string): string {
	let folded = "",
		depth = 0;
	for (const [letter] of name.matchAll(LETTERS)) {
		if (letter === close && depth > 0) depth--;
		if (depth === 0) folded += letter;
		else if (!folded.endsWith("…")) folded += "…";
		if (letter === open) depth++;
	}
	return depth === 0 ? folded : name;
}

/** A long name loses its templates' arguments, and then its parameters. */
export function shortName(name: string): string {
	if (name.length > LONGEST_NAME) name = foldBrackets(name, "<", ">");
	if (name.length > LONGEST_NAME) name = foldBrackets(name, "(", ")");
	return name;
}

/** Chooses the function for the views of one. */
export function choosing(run: Run, index: number): Changes {
	return {
		run: run.name,
		fn: run.functionName(index),
		in: run.imageName(index),
		inlined: run.document.functions.inlined[index] ? 1 : undefined,
		at: undefined,
		pc: undefined,
		within: undefined,
	};
}

export function functionLink(run: Run, index: number, view: string, more: Changes = {}): string {
	return link({ ...choosing(run, index), view, q: undefined, ...more });
}

/** The function that has most of `samples`. */
export function hottestFunction(run: Run, samples: Sample[]): number {
	return Number(run.groupByFunction(samples)[0].name);
}

/** Leads to the line of `samples`, in the function that has most of them. */
export function lineLink(run: Run, samples: Sample[]): string {
	const site = run.site(samples[0].frame);
	const at = run.document.sites.path[site] < 0 ? undefined : run.lineName(site);
	return functionLink(run, hottestFunction(run, samples), "code", { at });
}

/** The samples that have each function on their stacks. */
export function totalsOf(run: Run, samples: Sample[]): Map<number, Count> {
	const totals = new Map<number, Count>();
	for (const sample of samples)
		for (const index of new Set(run.stack(sample.frame))) add(countOf(totals, index), sample);
	return totals;
}

/** What a link, a finding or one of opreport's rows says of a function. */
export interface Mention {
	name: string;
	image?: string | null;
	isInlined?: boolean;
	at?: string | null;
}

function functionsWithLine(run: Run, at: string): Set<number> {
	const sites = [...run.document.sites.path.keys()].filter((site) => run.lineName(site) === at);
	return new Set(sites.flatMap((site) => run.sites(site)).map((site) => run.functionAt(site)));
}

/** Among the functions of `totals`, the one that fits best; of equals, the hottest. */
export function findFunction(
	run: Run,
	totals: Map<number, Count>,
	mention: Mention,
): number | undefined {
	const { bare_name: bareName, inlined } = run.document.functions;
	const withLine = mention.at ? functionsWithLine(run, mention.at) : new Set();
	let found = [...totals.keys()].filter(
		(index) =>
			[run.functionName(index), run.text(bareName[index])].includes(mention.name) &&
			(!mention.image || run.imageName(index) === mention.image),
	);
	const wishes = [
		(index: number) => withLine.has(index),
		(index: number) => !!inlined[index] === !!mention.isInlined,
		(index: number) => run.functionName(index) === mention.name,
	];
	for (const wish of wishes) if (found.some(wish)) found = found.filter(wish);
	return greatest(found, (index) => totals.get(index)?.weight);
}
