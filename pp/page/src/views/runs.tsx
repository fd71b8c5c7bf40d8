// The saved runs: a list, a comparison of two, and one function across all.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { CallTree, matchName } from "../calls";
import { changeOf } from "../change";
import { useLoaded } from "../load";
import { Chart } from "../parts/chart";
import { Flame } from "../parts/flame";
import { Choice, Inverted, Search } from "../parts/inputs";
import { Loaded, Notice } from "../parts/notice";
import { Table } from "../parts/table";
import { type Count, groupBy, type Run, type Sample, total } from "../run";
import { link } from "../state";
import { amount, type PoolProps, type ViewProps } from "../view";

const NOTHING = { samples: 0, weight: 0 };

function byFunction(run: Run, samples: Sample[]): Map<string, Count> {
	return new Map(
		groupBy(samples, ({ frame }) => matchName(run, run.symbol(frame))).map((group) => [
			group.name,
			group,
		]),
	);
}

function Trend({ runs, state }: { runs: Run[]; state: URLSearchParams }): JSX.Element {
	const event = runs[runs.length - 1].event(state.get("event"));
	const counts = useMemo(
		() => runs.map((run) => byFunction(run, run.select({ event: event.event, values: [] }))),
		[runs, event],
	);
	const names = [...counts[counts.length - 1].keys()].slice(0, 200);
	const name = state.get("follow") ?? names[0];
	const unit = event.unit === "nanoseconds" ? 1e9 : 1;
	const points = runs.map((run, x) => ({
		x,
		label: run.name,
		y:
			run.event(event.event).event === event.event
				? ((counts[x].get(name)?.weight ?? 0) * run.event(event.event).scale) / unit
				: null,
	}));
	return (
		<section>
			<h2>One function across the runs</h2>
			<div class="tools">
				<Choice label="Follow" name="follow" value={name} options={names} />
			</div>
			<div class="charts">
				<Chart
					title={`${event.event} in ${name}, oldest run first (${unit > 1 ? "seconds" : event.unit})`}
					points={points}
				/>
				<div>
					<Table
						label="Trend"
						state={state}
						rows={points}
						columns={[
							{ title: "run", value: (point) => point.label },
							{ title: "own", value: (point) => point.y },
						]}
					/>
				</div>
			</div>
		</section>
	);
}

export function Runs({ pool, state }: PoolProps): JSX.Element {
	const loading = useLoaded(async () => {
		const results = await Promise.allSettled(pool.index.runs.map((name) => pool.run(name, true)));
		return results
			.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []))
			.sort((a, b) => a.document.profile.start_ms - b.document.profile.start_ms);
	}, [pool]);
	return (
		<Loaded of={loading}>
			{(runs) => (
				<>
					<Table<Run>
						label="Runs"
						state={state}
						rows={runs}
						columns={[
							{
								title: "run",
								value: (run) => run.name,
								show: (run) => <a href={link({ view: "overview", run: run.name })}>{run.name}</a>,
							},
							{
								title: "recorded",
								value: (run) => run.document.profile.start_ms,
								show: (run) => new Date(run.document.profile.start_ms).toLocaleString(),
							},
							{ title: "samples", value: (run) => total(run.events).samples },
							{ title: "command", value: (run) => run.document.profile.command },
							{
								title: "compare",
								value: () => "",
								show: (run) => (
									<a href={link({ view: "compare", base: run.name })}>as the baseline</a>
								),
							},
						]}
					/>
					{runs.length < pool.index.runs.length && (
						<p>
							No readable samples:{" "}
							{pool.index.runs.filter((name) => !runs.some((run) => run.name === name)).join(", ")}.
						</p>
					)}
					{runs.length > 1 ? (
						<Trend runs={runs} state={state} />
					) : (
						<Notice
							text="there is no second run"
							remedy="Save some with `opctl --save=NAME`, and give opview `--saved='*'`."
						/>
					)}
				</>
			)}
		</Loaded>
	);
}

function Comparison({
	run,
	samples,
	whole,
	filter,
	event,
	state,
	baseline,
}: ViewProps & { baseline: Run }): JSX.Element {
	const isInverted = state.has("inverted");
	const old = useMemo(() => {
		const scale = baseline.event(event.event).scale / event.scale;
		return baseline.select(filter).map((sample) => ({ ...sample, weight: sample.weight * scale }));
	}, [baseline, samples]);
	const root = useMemo(
		() => new CallTree(isInverted, true).add(run, samples).add(baseline, old, true).root,
		[old, isInverted],
	);
	if (!old.length)
		return (
			<Notice
				text={`${baseline.name} has no such samples of ${event.event}`}
				remedy="Choose another run or event."
			/>
		);

	const oldWhole = total(old),
		[nows, befores] = [byFunction(run, samples), byFunction(baseline, old)];
	const names = [...new Set([...nows.keys(), ...befores.keys()])];
	const rows = names
		.map((name) => {
			const now = nows.get(name) ?? NOTHING;
			const before = befores.get(name) ?? NOTHING;
			const change = changeOf(
				{ count: now, whole },
				{ count: before, whole: oldWhole },
				names.length,
				run.document.false_alarm_odds,
			);
			return { name, now, before, ...change };
		})
		.sort((a, b) => Math.abs(b.impact) - Math.abs(a.impact));
	return (
		<>
			<p>
				{amount(oldWhole.weight, event)} before and {amount(whole.weight, event)} now. Impact is the
				growth in percent of the baseline's total. A star marks a change beyond sampling noise.
			</p>
			<div class="tools">
				<Search state={state} />
				<Inverted state={state} />
				<span>
					<i class="key grew" /> grew <i class="key shrank" /> shrank
				</span>
			</div>
			<Flame root={root} event={event} state={state} isCompared />
			<Table
				label="Changes"
				state={state}
				rows={rows}
				columns={[
					{ title: "samples", value: (row) => row.now.samples },
					{ title: "baseline", value: (row) => row.before.samples },
					{
						title: "impact",
						value: (row) => row.impact,
						show: (row) => `${row.impact > 0 ? "+" : ""}${row.impact.toFixed(2)}`,
					},
					{ title: "sigma", value: (row) => row.sigma, show: (row) => row.sigma.toFixed(1) },
					{ title: "significant", value: (row) => (row.isSignificant ? "*" : "") },
					{ title: "symbol", value: (row) => row.name },
				]}
			/>
		</>
	);
}

export function Compare(props: ViewProps): JSX.Element {
	const { pool, state, run } = props;
	const name = state.get("base") ?? pool.index.runs.find((other) => other !== run.name);
	const loading = useLoaded(() => pool.run(name ?? run.name), [pool, name]);
	if (!name)
		return (
			<Notice
				text="there is no second run"
				remedy="Give opview `{ session:A } { session:B }`, or `--saved='*'`."
			/>
		);
	return (
		<>
			<div class="tools">
				<Choice label="Baseline" name="base" value={name} options={pool.index.runs} />
			</div>
			<Loaded of={loading}>{(baseline) => <Comparison {...props} baseline={baseline} />}</Loaded>
		</>
	);
}
