// What may make two runs differ though the program does not.
import type { Side } from "./change";
import { type Filter, groupBy, type Sample, total } from "./run";
import { seconds, share } from "./view";

const BUSY_PERCENT = 5;
/** In points of an image's samples. */
const UNLIKE_NAMING = 90;
/** In points of a run's samples. */
const UNLIKE_CUTTING = 50;
/** As in libpp/query/compare.c. */
const LEAST_KERNEL_SECONDS = 0.05;
const KERNEL_GROWTH_WORTH_A_NOTE = 0.1;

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

/** The build of each busy image whose functions go by their addresses, by its name across builds. */
function strippedBuilds({ run, samples, whole }: Side): Map<string, string> {
	const { stem, build } = run.document.functions;
	const nameless = samples.filter(({ frame }) =>
		run.functionName(run.symbol(frame)).startsWith("0x"),
	);
	return new Map(
		groupBy(nameless, ({ frame }) => run.text(stem[run.symbol(frame)]))
			.filter((image) => share(image, whole) >= BUSY_PERCENT)
			.map(({ name, members }) => [name, run.text(build[run.symbol(members[0].frame)])]),
	);
}

const rebuiltStripped: Doubt = (side, other) => {
	const others = strippedBuilds(other);
	return [...strippedBuilds(side)]
		.filter(([image, build]) => (others.get(image) ?? build) !== build)
		.map(
			([image]) =>
				`${image} is stripped and the runs have different builds of it, so the changes of its functions mean nothing.`,
		);
};

const onlyTotals: Doubt = ({ run }, other) =>
	run.document.is_counted && !other.run.document.is_counted
		? [`${run.name} has only ocount's totals, so the changes of functions mean nothing.`]
		: [];

const unsampledKernel: Doubt = ({ run, event }, other) => {
	const more = run.document.cpu_seconds,
		less = other.run.document.cpu_seconds;
	const least = Math.max(LEAST_KERNEL_SECONDS, KERNEL_GROWTH_WORTH_A_NOTE * less.whole);
	if (event.kernel || other.event.kernel || !less.whole || more.kernel - less.kernel <= least)
		return [];
	return [
		`${run.name} spent ${seconds(more.kernel)} in the kernel, and ${other.run.name} ${seconds(less.kernel)}. That was not sampled, so no row shows it.`,
	];
};

function cutPercent({ run, samples, whole }: Side): number {
	const { up } = run.document.frames;
	const isCut = ({ frame }: Sample) => {
		while (up[frame] > 0) frame -= up[frame];
		return up[frame] < 0;
	};
	return share(total(samples.filter(isCut)), whole);
}

const unlikeCuts: Doubt = (side, other) => {
	if (!side.run.document.has_stacks || !other.run.document.has_stacks) return [];
	const percent = cutPercent(side);
	if (percent - cutPercent(other) <= UNLIKE_CUTTING) return [];
	return [
		`In ${side.run.name}, ${percent.toFixed(0)}% of the stacks are cut, so the flame graph shows their calls as new or gone. The table is not affected.`,
	];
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

const failedRuns: Doubt = ({ run, repeats }) =>
	run.document.repeats
		.filter(({ number, status }) => status && repeats.some((chosen) => chosen.number === number))
		.map(
			({ number, status }) =>
				`Run ${number} of ${run.name} ended with status ${status}, so it may have done less work.`,
		);

const recordingsOf = ({ run, event }: Side): number =>
	run.document.recordings[event.event].per_repeat;

const unlikeSums: Doubt = (side, other) =>
	recordingsOf(side) > recordingsOf(other)
		? [
				`${side.run.name} sums ${recordingsOf(side)} appended recordings, and ${other.run.name} ${recordingsOf(other)}, so their totals differ.`,
			]
		: [];

const DOUBTS = [
	spoiledCounts,
	unsharedMode,
	unsampledKernel,
	onlyTotals,
	lostNames,
	rebuiltStripped,
	unlikeCuts,
	uncutSide,
	cutRuns,
	failedRuns,
	unlikeSums,
];

export function doubtsOf(now: Side, before: Side, filter: Filter): string[] {
	const doubts = DOUBTS.flatMap((doubt) => [
		...doubt(before, now, filter),
		...doubt(now, before, filter),
	]);
	return [...new Set(doubts)];
}
