// What every view is given, and how all of them show numbers and lead to code.
import { format } from "d3-format";
import type { EventFacts } from "./format";
import type { Pool } from "./load";
import type { Count, Filter, Run, Sample } from "./run";
import { link } from "./state";

export interface PoolProps {
	pool: Pool;
	state: URLSearchParams;
	/** Reads the runs again. */
	reload: () => void;
}

export interface ViewProps extends PoolProps {
	run: Run;
	event: EventFacts;
	filter: Filter;
	/** The samples that pass the filter, and their sum. */
	samples: Sample[];
	whole: Count;
}

export const integer = format(",d");
export const samplesText = ({ samples }: Count): string =>
	`${integer(samples)} sample${samples === 1 ? "" : "s"}`;
export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const share = (part: Count, whole: Count): number =>
	(100 * part.weight) / (whole.weight || 1);

export function amount(weight: number, event: EventFacts): string {
	const value = weight * event.scale;
	if (event.unit === "nanoseconds")
		return `${format(".3~s")(value / 1e9)}s`.replace(/[^\d.]/, " $&");
	return integer(value);
}

/** Leads to the code of the frame's function; with `atLine`, to the frame's own line. */
export function codeLink(run: Run, frame: number, atLine: boolean): string {
	const symbol = run.symbol(frame);
	return link({
		view: "code",
		run: run.name,
		fn: run.functionName(symbol),
		in: run.imageName(symbol),
		at: atLine ? run.lineName(run.site(frame)) : undefined,
	});
}
