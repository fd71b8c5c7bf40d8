// Where within one function its samples are: on which lines, and at which instructions.
import { add, type Count, nothing, type Run, type Sample } from "./run";

export interface Cost {
	/** The samples that were taken just here. */
	own: Count;
	/** Those, and the samples of what is called or inlined here. */
	total: Count;
}

export const noCost = (): Cost => ({ own: nothing(), total: nothing() });

export function addCost(sum: Cost, cost: Cost): void {
	add(sum.own, cost.own);
	add(sum.total, cost.total);
}

export const compareCosts = (a: Cost, b: Cost): number =>
	a.total.weight - b.total.weight || a.own.weight - b.own.weight;

export interface SourceFile {
	source: number;
	lines: Map<number, Cost>;
}

/** The machine code that the function is in. An inlined one may be in many. */
export interface Holder extends Cost {
	offsets: Map<number, Cost>;
}

export interface FunctionCosts extends Cost {
	/** By path, with the function's own file first. */
	files: Map<string, SourceFile>;
	holders: Map<number, Holder>;
}

function ensure<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
	const value = map.get(key) ?? make();
	map.set(key, value);
	return value;
}

/** The costs that a frame adds to, if it is in the function; that of its innermost line is last. */
function costsAt(
	run: Run,
	costs: FunctionCosts,
	index: number,
	frame: number,
): { code: Cost[]; lines: Cost[] } {
	const { sites, frames, locations } = run.document;
	const chain = run.sites(run.site(frame));
	const inside = chain.slice(0, chain.findLastIndex((site) => run.functionAt(site) === index) + 1);
	if (!inside.length) return { code: [], lines: [] };
	const holder = ensure(costs.holders, run.holder(frame), () => ({
		...noCost(),
		offsets: new Map<number, Cost>(),
	}));
	const instruction = ensure(holder.offsets, locations.offset[frames.location[frame]], noCost);
	const lines = inside.reverse().map((site) => {
		if (sites.path[site] < 0) return noCost();
		const newFile = () => ({ source: sites.source[site], lines: new Map<number, Cost>() });
		const file = ensure(costs.files, run.text(sites.path[site]), newFile);
		return ensure(file.lines, sites.line[site], noCost);
	});
	return { code: [costs, holder, instruction], lines };
}

export function costsOf(run: Run, samples: Sample[], index: number): FunctionCosts {
	const { frames } = run.document;
	const costs: FunctionCosts = { ...noCost(), files: new Map(), holders: new Map() };
	const known = new Map<number, ReturnType<typeof costsAt>>();
	for (const sample of samples) {
		// Recursion may pass a place many times.
		const passed = new Set<Cost>();
		for (let frame = sample.frame; ; frame -= frames.up[frame]) {
			const { code, lines } = ensure(known, frames.location[frame], () =>
				costsAt(run, costs, index, frame),
			);
			for (const cost of [...code, ...lines]) passed.add(cost);
			if (frame === sample.frame)
				for (const cost of [...code, ...lines.slice(-1)]) add(cost.own, sample);
			if (frames.up[frame] <= 0) break;
		}
		for (const cost of passed) add(cost.total, sample);
	}
	return costs;
}
