// The frame around the views: the run, the event, the filter and the tabs.
import { type JSX, render } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Problem } from "./format";
import { asProblem, Pool, useLoaded } from "./load";
import { Choice } from "./parts/inputs";
import { Loaded, Notice } from "./parts/notice";
import { type Filter, type Key, type Run, total } from "./run";
import { link, useUrlState } from "./state";
import type { PoolProps, ViewProps } from "./view";
import { CodeView } from "./views/code";
import { Control } from "./views/control";
import { Counters } from "./views/counters";
import { Groups } from "./views/groups";
import { Overview } from "./views/overview";
import { Data, Parallel, Waits } from "./views/reports";
import { Compare, Runs } from "./views/runs";
import { Callers, CallTreeView, FlameView } from "./views/stacks";
import { Timeline } from "./views/timeline";
import { Tree } from "./views/tree";

interface Tab {
	name: string;
	title: string;
	/** One of these. */
	OfRun?: (props: ViewProps) => JSX.Element;
	OfPool?: (props: PoolProps) => JSX.Element;
}

const TABS: Tab[] = [
	{ name: "overview", title: "Overview", OfRun: Overview },
	{ name: "tree", title: "Tree", OfRun: Tree },
	{ name: "table", title: "Table", OfRun: Groups },
	{ name: "code", title: "Code", OfRun: CodeView },
	{ name: "flame", title: "Flame graph", OfRun: FlameView },
	{ name: "calls", title: "Call tree", OfRun: CallTreeView },
	{ name: "callers", title: "Callers", OfRun: Callers },
	{ name: "timeline", title: "Timeline", OfRun: Timeline },
	{ name: "counters", title: "Counters", OfPool: Counters },
	{ name: "waits", title: "Waits", OfRun: Waits },
	{ name: "data", title: "Data", OfRun: Data },
	{ name: "parallel", title: "Parallel", OfRun: Parallel },
	{ name: "runs", title: "Runs", OfPool: Runs },
	{ name: "compare", title: "Compare", OfRun: Compare },
	{ name: "control", title: "Control", OfPool: Control },
];

function filterOf(state: URLSearchParams, run: Run): Filter {
	const values = run.keys.flatMap((key) =>
		state.getAll(`only.${key}`).map((value): [Key, string] => [key, value]),
	);
	const hasRange = run.hasTimes && (state.has("from") || state.has("to"));
	return {
		event: run.event(state.get("event")).event,
		values,
		range: hasRange ? [Number(state.get("from")), Number(state.get("to") ?? Infinity)] : undefined,
	};
}

function RunView({
	View,
	...props
}: PoolProps & { run: Run; View: (props: ViewProps) => JSX.Element }): JSX.Element {
	const { run, state } = props;
	const filter = filterOf(state, run),
		{ range } = filter;
	const samples = useMemo(() => run.select(filter), [run, JSON.stringify(filter)]);
	return (
		<>
			<div class="tools filter">
				<Choice
					label="Event"
					name="event"
					value={filter.event}
					options={run.events.map(({ event }) => event)}
					resets={{ zoom: undefined }}
				/>
				{filter.values.map(([key, value]) => (
					<a
						class="chip"
						title="Remove this filter"
						href={link({ [`only.${key}`]: undefined, by: key })}
					>
						{key}: {value} ×
					</a>
				))}
				{range && (
					<a
						class="chip"
						title="Remove this filter"
						href={link({ from: undefined, to: undefined })}
					>
						{range[0]} s to {isFinite(range[1]) ? `${range[1]} s` : "the end"} ×
					</a>
				)}
			</div>
			{samples.length ? (
				<View
					{...props}
					event={run.event(filter.event)}
					filter={filter}
					samples={samples}
					whole={total(samples)}
				/>
			) : (
				<Notice
					text="no samples pass the filters"
					remedy="Remove one above, or choose another event."
				/>
			)}
		</>
	);
}

function Frame(props: PoolProps): JSX.Element {
	const { pool, state } = props,
		{ index } = pool;
	const tabs = TABS.filter(({ name }) => name !== "control" || index.is_live);
	const wanted = state.get("view") ?? (index.is_difference ? "compare" : "overview");
	const { name: chosen, OfRun, OfPool } = tabs.find(({ name }) => name === wanted) ?? tabs[0];
	const name = state.get("run") ?? index.runs[0],
		theme = state.get("theme") ?? "auto";
	const loading = useLoaded(async () => (OfRun ? pool.run(name) : null), [pool, name, !OfRun]);
	document.documentElement.dataset.theme = theme;
	return (
		<>
			<header>
				<h1>opview</h1>
				<nav aria-label="Views">
					{tabs.map((tab) => (
						<a
							href={link({ view: tab.name, q: undefined, zoom: undefined })}
							aria-current={tab.name === chosen && "page"}
						>
							{tab.title}
						</a>
					))}
				</nav>
				<Choice
					label="Run"
					name="run"
					value={name}
					options={index.runs}
					resets={{ zoom: undefined }}
				/>
				<Choice label="Theme" name="theme" value={theme} options={["auto", "light", "dark"]} />
			</header>
			<main data-view={chosen}>
				{OfPool && <OfPool {...props} />}
				{OfRun && (
					<Loaded of={loading}>
						{(run) => run && <RunView key={name} {...props} run={run} View={OfRun} />}
					</Loaded>
				)}
			</main>
		</>
	);
}

function App(): JSX.Element {
	const [opened, setOpened] = useState<{ value?: Pool; problem?: Problem }>({});
	const state = useUrlState();
	const reload = () =>
		void Pool.open().then(
			(value) => setOpened({ value }),
			(error: unknown) => setOpened({ problem: asProblem(error) }),
		);
	useEffect(reload, []);
	return (
		<Loaded of={opened}>{(pool) => <Frame pool={pool} state={state} reload={reload} />}</Loaded>
	);
}

render(<App />, document.getElementById("app") ?? document.body);
