// What may make two runs differ though the program does not.
import type { Side } from "./change";
import { type Filter, type Sample, total } from "./run";
import { share } from "./view";

/** In points of share. */
const UNLIKE_NAMING = 10;

type Doubt = (side: Side, other: Side, filter: Filter) => string[];

const spoiledCounts: Doubt = ({ run }) =>
	run.document.are_counts_spoiled
		? run.document.warnings.map((warning) => `${run.name}: ${warning}`)
		: [];

const unsharedMode: Doubt = ({ run, event, samples }, other) => {
	if (other.event.kernel === other.event.user || !event.kernel || !event.user) return [];
	const isInKernel = ({ frame }: Sample) => run.document.functions.kernel[run.symbol(frame)] > 0;
	if (samples.every((sample) => isInKernel(sample) === other.event.kernel)) return [];
	return [`Only ${run.name} was sampled in ${other.event.user ? "the kernel" : "user code"}.`];
};

function namelessPercent({ run, samples, whole }: Side): number {
	const nameless = samples.filter(({ frame }) => {
		const index = run.symbol(frame);
		return run.document.functions.match[index] < 0 || run.functionName(index).startsWith("0x");
	});
	return share(total(nameless), whole);
}

const lostNames: Doubt = (side, other) =>
	namelessPercent(side) > namelessPercent(other) + UNLIKE_NAMING
		? [`More of the code of ${side.run.name} has no names, as in a stripped or missing binary.`]
		: [];

const uncutSide: Doubt = ({ run }, other, { range }) =>
	range && !run.hasTimes && other.run.hasTimes
		? [`${run.name} has no time slices, so it is counted whole while the other is cut.`]
		: [];

const cutRuns: Doubt = ({ repeats }) =>
	repeats.length > 1 && repeats.some(({ isCut }) => isCut)
		? [
				"The time range counts from the first run's start, and cuts only some of the runs, so their means and noise mislead.",
			]
		: [];

export function doubtsOf(now: Side, before: Side, filter: Filter): string[] {
	const doubts = [spoiledCounts, unsharedMode, lostNames, uncutSide, cutRuns].flatMap((doubt) => [
		...doubt(before, now, filter),
		...doubt(now, before, filter),
	]);
	return [...new Set(doubts)];
}
