// What every view is given, and how all of them show numbers.
import { format } from "d3-format";
import type { EventFacts } from "./format";
import type { Pool } from "./load";
import type { Profiler } from "./profiler";
import type { Count, Filter, Run, Sample } from "./run";

export interface PoolProps {
	pool: Pool;
	state: URLSearchParams;
	profiler: Profiler;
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

/** As "1.5 ms". */
export const withPrefix = (value: number, unit: string): string =>
	`${format(".3~s")(value)}${unit}`.replace(/[^\d.]/, " $&");

export function amount(weight: number, event: EventFacts): string {
	const value = weight * event.scale;
	if (event.unit === "nanoseconds") return withPrefix(value / 1e9, "s");
	if (event.unit === "bytes") return withPrefix(value, "B");
	return integer(value);
}

/** For room for one figure: a heap's bytes, as one sample may be of any size; or else the samples. */
export const figure = ({ samples, weight }: Count, event: EventFacts): string =>
	event.unit === "bytes" ? amount(weight, event) : integer(samples);

export const seconds = (value: number): string => `${format(".3~f")(value)} s`;
export const isFiltered = ({ values, range }: Filter): boolean => values.length > 0 || !!range;
