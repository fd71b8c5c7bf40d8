// Whether a change is more than sampling noise. The page must answer this for any filter, offline,
// so it repeats the test of libpp/query/compare.c. The page's tests hold it to opreport's answers.
import type { Count } from "./run";

/** What a row has in one run, and what it is a part of. */
export interface Amount {
	count: Count;
	whole: Count;
}

export interface Change {
	/** The growth, in percent of the baseline's whole. */
	impact: number;
	/** The growth, in standard deviations of sampling noise. */
	sigma: number;
	isSignificant: boolean;
}

/** The chance that noise alone goes further from 0 than `sigma`, by Simpson's rule. */
function tail(sigma: number): number {
	const density = (x: number) => Math.exp((-x * x) / 2) * Math.sqrt(2 / Math.PI);
	const width = 0.05;
	let sum = 0;
	for (let i = 0; i < 160; i++) {
		const x = Math.abs(sigma) + i * width;
		sum += (width / 6) * (density(x) + 4 * density(x + width / 2) + density(x + width));
	}
	return sum;
}

/** What one sample adds. */
function step({ count, whole }: Amount): number {
	const typical = count.samples ? count : whole;
	return typical.weight / typical.samples;
}

/** Noise alone marks any of `rows` rows in at most one comparison of `odds`. */
export function changeOf(now: Amount, before: Amount, rows: number, odds: number): Change {
	const growth = now.count.weight - before.count.weight;
	const variance = step(now) * before.count.weight + step(before) * now.count.weight;
	const sigma = variance > 0 ? growth / Math.sqrt(variance) : 0;
	return {
		impact: (100 * growth) / before.whole.weight,
		sigma,
		isSignificant: tail(sigma) * rows * odds < 1,
	};
}
