// The sums of whole stacks, for a run whose thin frames were folded. They allow for no filter.
import type { Neighbours } from "./calls";
import type { WholeSums } from "./format";
import { add, type Count, countOf, type Filter, nothing, type Run } from "./run";
import { isFiltered } from "./view";

export function wholeSums(run: Run, filter: Filter): WholeSums | undefined {
	return isFiltered(filter) ? undefined : run.document.folded?.events[filter.event];
}

/** As totalsOf(). */
export function wholeTotals(run: Run, { totals }: WholeSums): Map<number, Count> {
	const { first } = run.document.functions;
	return new Map(
		totals.function.map((index, row) => [
			first[index],
			{ samples: totals.samples[row], weight: totals.weight[row] },
		]),
	);
}

/** As neighbours(), but for the function's own samples, which folding keeps. */
export function wholeNeighbours(
	run: Run,
	sums: WholeSums,
	index: number,
): Omit<Neighbours, "self"> {
	const { first } = run.document.functions,
		{ calls } = sums;
	const callers = new Map<number, Count>(),
		callees = new Map<number, Count>();
	calls.samples.forEach((samples, row) => {
		const caller = first[calls.caller[row]],
			callee = first[calls.callee[row]],
			count = { samples, weight: calls.weight[row] };
		if (callee === index) add(countOf(callers, caller), count);
		if (caller === index) add(countOf(callees, callee), count);
	});
	return { total: wholeTotals(run, sums).get(index) ?? nothing(), callers, callees };
}
