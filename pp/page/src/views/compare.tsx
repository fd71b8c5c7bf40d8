// Two runs, as a flame graph and a table of their changes.
import { mean } from "d3-array";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CallTree, matchName } from "../calls";
import {
	type Basis,
	BASES,
	basesFor,
	changeOf,
	comparesCounts,
	type Side,
	unitOf,
} from "../change";
import { doubtsOf } from "../doubts";
import { hottestFunction } from "../functions";
import { isUnreachable, useLoaded } from "../load";
import { comparesMeans, meansTest } from "../means";
import { Flame } from "../parts/flame";
import { Folded } from "../parts/folded";
import { FunctionName } from "../parts/function";
import { Choice, matcher, Search, shapeOf, ShapeSwitches } from "../parts/inputs";
import { Loaded, Notice, Warnings } from "../parts/notice";
import { Name, Table } from "../parts/table";
import {
	type Count,
	type Filter,
	type Group,
	groupBy,
	nothing,
	type Run,
	type Sample,
	total,
} from "../run";
import { amount, seconds, type ViewProps } from "../view";

const UNITS = {
	totals: "in percent of the baseline's total",
	rates: "for each second, in percent of the baseline's rate",
	shares: "in points of share",
};

/** By the names that survive a rebuild. */
export function byFunction(run: Run, samples: Sample[]): Map<string, Group> {
	const groups = groupBy(samples, ({ frame }) => matchName(run, run.symbol(frame)));
	return new Map(groups.map((group) => [group.name, group]));
}

function sideOf(run: Run, filter: Filter): Side {
	const samples = run.select(filter),
		repeats = run.repeats(filter);
	return {
		run,
		event: run.event(filter.event),
		samples,
		whole: total(samples),
		seconds: mean(repeats, (repeat) => repeat.seconds) ?? 0,
		repeats,
	};
}

const perRun = (sum: number, side: Side): number => Math.round(sum / side.repeats.length);

interface PairProps {
	now: Side;
	before: Side;
	basis: Basis;
	state: URLSearchParams;
}

function ChangedStacks({ now, before, basis, state }: PairProps): JSX.Element {
	const isFlat = [now, before].some(({ run }) => !run.document.has_stacks);
	const shape = { ...shapeOf(state), isCompared: true, isFlat };
	const root = useMemo(() => {
		const scale = unitOf(before, basis) / unitOf(now, basis);
		const old = before.samples.map((sample) => ({ ...sample, weight: sample.weight * scale }));
		return new CallTree(shape).add(now.run, now.samples).add(before.run, old, true).finish();
	}, [now, before, basis, JSON.stringify(shape)]);
	return (
		<>
			<div class="tools">
				<Search state={state} />
				{isFlat ? (
					<span class="hint">A run has no stacks, so functions stand alone.</span>
				) : (
					<ShapeSwitches state={state} />
				)}
				<span>
					<i class="key grew" /> grew <i class="key shrank" /> shrank
				</span>
			</div>
			<Folded
				run={now.run.document.folded ? now.run : before.run}
				effect="A call may be folded in one run only, which is no change."
			/>
			<Flame root={root} event={now.event} state={state} isCompared />
		</>
	);
}

function meaningOfStar(now: Side, before: Side): string {
	if (comparesMeans(now, before))
		return "Rows are means of runs, and a star marks a change beyond the noise between them.";
	if (comparesCounts(now, before)) return "ocount keeps no spread, so every difference has a star.";
	return "A star marks a change beyond sampling noise.";
}

function Changes({ now, before, basis, state }: PairProps): JSX.Element {
	const rows = useMemo(() => {
		const [nows, befores] = [now, before].map(({ run, samples }) => byFunction(run, samples));
		const names = [...new Set([...nows.keys(), ...befores.keys()])];
		const comparison = { now, before, basis, rows: names.length };
		const testMeans = comparesMeans(now, before) ? meansTest(comparison) : undefined;
		return names
			.map((name) => {
				const count = nows.get(name) ?? nothing(),
					old = befores.get(name) ?? nothing();
				const { run } = nows.has(name) ? now : before;
				const index = hottestFunction(run, (nows.get(name) ?? befores.get(name))?.members ?? []);
				return {
					name,
					count,
					old,
					of: { run, index },
					...(testMeans?.(nows.get(name)?.members ?? [], befores.get(name)?.members ?? []) ??
						changeOf(comparison, count, old)),
				};
			})
			.sort((a, b) => Math.abs(b.impact) - Math.abs(a.impact));
	}, [now, before, basis]);
	const matches = matcher(state);
	const isHeap = now.event.unit === "bytes";
	const sizeOf = (count: Count) => (isHeap ? count.weight : count.samples);
	return (
		<>
			<p class="hint">
				Impact is the growth {UNITS[basis]}. {meaningOfStar(now, before)}
			</p>
			<Table
				label="Changes"
				state={state}
				rows={rows.filter((row) => matches(row.name))}
				columns={[
					{ title: isHeap ? "bytes" : "samples", value: (row) => perRun(sizeOf(row.count), now) },
					{ title: "baseline", value: (row) => perRun(sizeOf(row.old), before) },
					{
						title: "impact",
						value: (row) => row.impact,
						show: (row) => `${row.impact > 0 ? "+" : ""}${row.impact.toFixed(2)}`,
					},
					{ title: "sigma", value: (row) => row.sigma, show: (row) => row.sigma.toFixed(1) },
					{ title: "significant", value: (row) => (row.isSignificant ? "*" : "") },
					{
						title: "symbol",
						value: (row) => row.name,
						show: (row) => <FunctionName {...row.of} />,
					},
				]}
			/>
		</>
	);
}

function Comparison({
	run,
	samples,
	filter,
	event,
	state,
	pool,
	baseline,
}: ViewProps & { baseline: Run }): JSX.Element {
	// Runs with no event in common can still be compared by shares, if each has only one.
	const isLone = run.events.length === 1 && baseline.events.length === 1;
	const oldEvent = baseline.eventLike(event) ?? (isLone ? baseline.events[0] : event);
	const [now, before] = useMemo(
		() => [sideOf(run, filter), sideOf(baseline, { ...filter, event: oldEvent.event })],
		[baseline, samples],
	);
	const doubts = useMemo(() => doubtsOf(now, before, filter), [now, before]);
	const choice = (
		<Choice label="Baseline" name="base" value={baseline.name} options={pool.index.runs} />
	);
	if (!before.samples.length) {
		return (
			<>
				<div class="tools">{choice}</div>
				<Notice
					text={`the run ${baseline.name} has no such samples of ${event.event}`}
					remedy="Choose another run or event."
				/>
			</>
		);
	}
	const [bases, reason] = basesFor(now, before);
	const basis = bases.find((name) => name === state.get("basis")) ?? bases[0];
	const pair = { now, before, basis, state };
	return (
		<>
			<div class="tools">
				{choice}
				<Choice
					label="Compare by"
					name="basis"
					value={basis}
					options={BASES.filter((name) => bases.includes(name))}
				/>
				<span class="hint">{reason}</span>
			</div>
			<Warnings of={doubts} />
			<Table<Side>
				label="Lengths"
				state={state}
				rows={[before, now]}
				columns={[
					{
						title: "run",
						value: (side) => side.run.name,
						show: (side) => <Name text={`${side === now ? "now" : "before"}: ${side.run.name}`} />,
					},
					{ title: "runs", value: (side) => side.repeats.length },
					{
						title: "length",
						value: (side) => side.seconds,
						show: (side) => (side.seconds > 0 ? seconds(side.seconds) : "unknown"),
					},
					{ title: "samples", value: (side) => perRun(side.whole.samples, side) },
					{
						title: "amount",
						value: (side) => perRun(side.whole.weight, side),
						show: (side) => amount(perRun(side.whole.weight, side), side.event),
					},
				]}
			/>
			<ChangedStacks {...pair} />
			<Changes {...pair} />
		</>
	);
}

export function Compare(props: ViewProps): JSX.Element {
	const { pool, state, run } = props;
	const others = pool.index.runs.filter((name) => name !== run.name),
		wanted = state.get("base");
	const names = wanted ? [wanted] : others;
	const loading = useLoaded(
		() =>
			pool.firstReadable(names).catch((error: unknown) => {
				if (wanted || isUnreachable(error)) throw error;
				return null;
			}),
		[pool, run, wanted],
	);
	const remedy = pool.index.is_live
		? "Record and save another."
		: "Give opview `{ session:A } { session:B }`, or `--saved='*'`.";
	return (
		<>
			{loading.problem && (
				<div class="tools">
					<Choice label="Baseline" name="base" value={names[0]} options={others} />
				</div>
			)}
			<Loaded of={loading}>
				{(baseline) =>
					baseline ? (
						<Comparison {...props} baseline={baseline} />
					) : (
						<Notice text="there is no second run" remedy={remedy} />
					)
				}
			</Loaded>
		</>
	);
}
