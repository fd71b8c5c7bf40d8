// Finds the functions that findings and opreport's tables name. Those are of the whole run, so a
// function may have no sample of the chosen event.
import { findFunction, type Mention, totalsOf } from "./functions";
import type { Count, Run } from "./run";

export interface Found {
	index: number;
	/** An event that has samples of it. */
	event: string;
}

/** Looks under the event `wanted` first. */
export type Finder = (mention: Mention, wanted: string) => Found | undefined;

export function finderOf(run: Run): Finder {
	const known = new Map<string, Map<number, Count>>();
	const totalsUnder = (event: string) => {
		const totals = known.get(event) ?? totalsOf(run, run.select({ event, values: [] }));
		known.set(event, totals);
		return totals;
	};
	return (mention, wanted) => {
		for (const event of [wanted, ...run.events.map((other) => other.event)]) {
			const index = findFunction(run, totalsUnder(event), mention);
			if (index !== undefined) return { index, event };
		}
		return undefined;
	};
}
