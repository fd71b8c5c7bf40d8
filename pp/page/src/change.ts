// Whether a change is more than sampling noise. The page must answer this for any filter, offline,
// so it repeats the test of libpp/query/compare.c. The page's tests hold it to opreport's answers.
import type { EventFacts } from "./format";
import { type Count, isClock, isLevel, type Repeat, type Run, type Sample } from "./run";

const USUAL_PERIOD_NS = 1e6;

/** What two runs are compared by: opreport's --compare=events, rate and share. */
export const BASES = ["totals", "rates", "shares"] as const;
export type Basis = (typeof BASES)[number];

/** One run of a comparison. */
export interface Side {
	run: Run;
	event: EventFacts;
	samples: Sample[];
	whole: Count;
	/** The mean of the repeats' lengths. */
	seconds: number;
	repeats: Repeat[];
}

export interface Change {
	/** The growth, in percent of the baseline's whole. */
	impact: number;
	/** The growth, in standard deviations of noise. */
	sigma: number;
	isSignificant: boolean;
}

/** The chance that noise alone goes further from 0 than `sigma`, by Simpson's rule. */
export function normalTail(sigma: number): number {
	const density = (x: number) => Math.exp((-x * x) / 2) * Math.sqrt(2 / Math.PI);
	const width = 0.05;
	let sum = 0;
	for (let i = 0; i < 160; i++) {
		const x = Math.abs(sigma) + i * width;
		sum += (width / 6) * (density(x) + 4 * density(x + width / 2) + density(x + width));
	}
	return sum;
}

/** Whether their totals can be compared. */
function countAlike(a: EventFacts, b: EventFacts): boolean {
	if (a.unit === "samples" || b.unit === "samples") return false;
	if (isClock(a) && isClock(b)) return true;
	return a.name === b.name && a.unit_mask === b.unit_mask;
}

/** An import's command is perf's own. Nothing says whether the program ran to its end. */
function importedCommand({ run }: Side): string | undefined {
	const { source, command } = run.document.profile;
	return source === "perf.data" ? command.replace(/ (-o ?|--output[= ])\S+/, "") : undefined;
}

export const comparesCounts = (now: Side, before: Side): boolean =>
	now.run.document.is_counted && before.run.document.is_counted;

/** Those that the two runs allow, the most fitting first; and why it is. */
export function basesFor(now: Side, before: Side): [Basis[], string] {
	const lengths = [now.seconds, before.seconds];
	const { job, unlike_lengths: unlike } = now.run.document;
	if (!countAlike(now.event, before.event))
		return [["shares"], "The runs have no event totals in common."];
	if ([now, before].some(({ run, event }) => run.eventsLike(event).length > 1))
		return [["shares"], "A run has this event at several counts, and only one of them is shown."];
	if (isLevel(now.event)) return [["totals", "shares"], "The size of a heap has no rate."];
	if (Math.min(...lengths) <= 0) return [["totals", "shares"], "The length of a run is not known."];
	if ([now, before].some(({ run, event }) => !run.document.recordings[event.event].has_rate))
		return [["totals", "shares"], "It is not known for how long a run recorded this event."];
	if (job !== undefined && job === before.run.document.job)
		return [["totals", "rates", "shares"], "Both runs did one job to its end, so totals fit."];
	if (Math.max(...lengths) <= unlike * Math.min(...lengths))
		return [["totals", "rates", "shares"], "The runs are about as long, so totals fit."];
	if (importedCommand(now) && importedCommand(now) === importedCommand(before))
		return [
			["totals", "rates", "shares"],
			"Both runs are of one command, so totals fit, unless it was stopped by hand.",
		];
	return [
		["rates", "totals", "shares"],
		"The runs differ in length, so rates fit, unless both did the same work.",
	];
}

/** What a weight of `side` is multiplied by, for the mean of its repeats. */
export function unitOf(side: Side, basis: Basis): number {
	if (basis === "shares") return 1 / side.whole.weight;
	return side.event.scale / side.repeats.length / (basis === "rates" ? side.seconds : 1);
}

export interface Comparison {
	now: Side;
	before: Side;
	basis: Basis;
	rows: number;
}

/** The variance that sampling gives the weight of `count`, over that weight. */
function stepOf({ event, whole }: Side, count: Count): number {
	const typical = count.samples ? count : whole;
	const mean = typical.weight / typical.samples;
	// Large blocks are exact, so each sample brings the noise of one interval at most.
	const interval = event.unit === "bytes" ? event.period : undefined;
	if (interval) return count.samples && mean > interval ? interval ** 2 / mean : interval;
	// A long wait is timed, so it brings no more noise than as much CPU time does.
	return event.waits ? Math.min(mean, USUAL_PERIOD_NS) : mean;
}

/** A count on the basis, and what one sample adds to it. */
function measure(side: Side, count: Count, basis: Basis): { value: number; step: number } {
	const unit = unitOf(side, basis);
	return { value: unit * count.weight, step: unit * stepOf(side, count) };
}

/** The standard deviation that sampling alone gives the growth. */
export function samplingError(
	{ now, before, basis }: Comparison,
	count: Count,
	oldCount: Count,
): number {
	if (comparesCounts(now, before)) return 0;
	const fresh = measure(now, count, basis),
		old = measure(before, oldCount, basis);
	const steps = fresh.step + old.step;
	const pooled = (fresh.step * old.value + old.step * fresh.value) / steps;
	const variance = pooled * steps * (basis === "shares" ? 1 - pooled : 1);
	return variance > 0 ? Math.sqrt(variance) : 0;
}

/** For one run against another. */
export function changeOf(comparison: Comparison, count: Count, oldCount: Count): Change {
	const { now, before, basis, rows } = comparison;
	const growth = measure(now, count, basis).value - measure(before, oldCount, basis).value;
	const error = samplingError(comparison, count, oldCount);
	const sigma = error ? growth / error : 0;
	return {
		impact: (100 * growth) / (unitOf(before, basis) * before.whole.weight),
		sigma,
		isSignificant: comparesCounts(now, before)
			? growth !== 0
			: normalTail(sigma) * rows * now.run.document.false_alarm_odds < 1,
	};
}
