// The saved runs: a list, and one function across all.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { isUnreachable, useLoaded } from "../load";
import { Chart } from "../parts/chart";
import { Choice } from "../parts/inputs";
import { Loaded, Notice } from "../parts/notice";
import { Table } from "../parts/table";
import { type Group, type Run, type Sample, total } from "../run";
import { link } from "../state";
import { type PoolProps, seconds } from "../view";
import { byFunction } from "./compare";

const CHOICES = 200;

const isDated = (run: Run): boolean => run.document.profile.start_ms > 0;

/** Whether a function that it lacks may lie among samples that have no name. */
function mayHide(run: Run, groups: Map<string, Group>, name: string): boolean {
	if (groups.has(name)) return false;
	const { lost, kernel } = run.document.functions;
	const isLost = ({ frame }: Sample) => lost[run.symbol(frame)] > 0 && !kernel[run.symbol(frame)];
	return run.document.is_counted || [...groups.values()].some(({ members }) => isLost(members[0]));
}

/** Without dates, the pool has the run that is shown first, and its baseline after it. */
function inOrder(runs: Run[]): Run[] {
	if (!runs.every(isDated)) return [...runs.slice(1), ...runs.slice(0, 1)];
	return runs.sort((a, b) => a.document.profile.start_ms - b.document.profile.start_ms);
}

function Trend({ runs, state }: { runs: Run[]; state: URLSearchParams }): JSX.Element {
	const event = runs[runs.length - 1].event(state.get("event"));
	const counts = useMemo(
		() =>
			runs.map((run) =>
				byFunction(run, run.select({ event: run.eventLike(event)?.event ?? "", values: [] })),
			),
		[runs, event],
	);
	const names = [...counts[counts.length - 1].keys()].slice(0, CHOICES);
	const name = state.get("follow") ?? names[0];
	const unit = event.unit === "nanoseconds" ? 1e9 : 1;
	const unitName = unit > 1 ? "seconds" : event.unit;
	const points = runs.map((run, x) => {
		const own = run.eventLike(event);
		// Two counts of it may be two recordings, or the same time twice.
		const isAmbiguous = run.eventsLike(event).length > 1;
		if (!own || isAmbiguous || mayHide(run, counts[x], name))
			return { x, label: run.name, y: null };
		const sum = ((counts[x].get(name)?.weight ?? 0) * own.scale) / unit;
		return { x, label: run.name, y: sum / run.repeats({ event: own.event, values: [] }).length };
	});
	return (
		<section>
			<h2>One function across the runs</h2>
			<div class="tools">
				<Choice label="Follow" name="follow" value={name} options={names} />
			</div>
			<div class="charts">
				<Chart
					title={`${event.event} in ${name}, ${runs.every(isDated) ? "oldest run first" : "runs of unknown order"}`}
					unit={unitName}
					points={points}
				/>
				<div>
					<Table
						label="Trend"
						state={state}
						rows={points}
						columns={[
							{ title: "run", value: (point) => point.label },
							{ title: "own", unit: unitName, value: (point) => point.y },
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
		for (const result of results)
			if (result.status === "rejected" && isUnreachable(result.reason)) throw result.reason;
		return inOrder(
			results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : [])),
		);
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
								show: (run) =>
									isDated(run)
										? new Date(run.document.profile.start_ms).toLocaleString()
										: "unknown",
							},
							{
								title: "length",
								value: (run) => run.document.profile.duration_ms,
								show: (run) =>
									run.document.profile.duration_ms
										? seconds(run.document.profile.duration_ms / 1000)
										: "unknown",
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
