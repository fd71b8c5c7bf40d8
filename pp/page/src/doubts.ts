// What may make two runs differ though the program does not.
import type { Side } from "./change";
import { type Filter, groupBy, type Sample, total } from "./run";
import { share } from "./view";

const BUSY_PERCENT = 5;
/** In points of an image's samples. */
const UNLIKE_NAMING = 90;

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

/** By the name of each busy image across builds: the percent of it that has no function's name. */
function namelessPercents({ run, samples, whole }: Side): Map<string, number> {
	const { match, stem } = run.document.functions;
	const isNameless = ({ frame }: Sample) =>
		match[run.symbol(frame)] < 0 || run.functionName(run.symbol(frame)).startsWith("0x");
	return new Map(
		groupBy(samples, ({ frame }) => run.text(stem[run.symbol(frame)]))
			.filter((image) => share(image, whole) >= BUSY_PERCENT)
			.map((image) => [image.name, share(total(image.members.filter(isNameless)), image)]),
	);
}

const lostNames: Doubt = (side, other) => {
	const others = namelessPercents(other);
	return [...namelessPercents(side)]
		.filter(([image, percent]) => percent - (others.get(image) ?? percent) > UNLIKE_NAMING)
		.map(([image]) => `In ${side.run.name}, ${image} has no names: it is stripped or missing.`);
};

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
