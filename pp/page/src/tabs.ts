// The views, grouped by the question that they answer.
import type { JSX } from "preact";
import type { Pool } from "./load";
import type { Run } from "./run";
import type { PoolProps, ViewProps } from "./view";
import { CodeView } from "./views/code";
import { Compare } from "./views/compare";
import { Control } from "./views/control";
import { Counters } from "./views/counters";
import { Groups } from "./views/groups";
import { Overview } from "./views/overview";
import { Data, DATA, hasReports, Parallel, PARALLEL, Waits, WAITS } from "./views/reports";
import { Runs } from "./views/runs";
import { Callers, CallTreeView, FlameView } from "./views/stacks";
import { Timeline } from "./views/timeline";
import { TraceView } from "./views/trace";
import { Tree } from "./views/tree";

export interface Tab {
	/** In the URL, so it is kept for good. */
	name: string;
	title: string;
	group: string;
	/** One of these. */
	OfRun?: (props: ViewProps) => JSX.Element;
	OfPool?: (props: PoolProps) => JSX.Element;
	/** Of a run's repeats, and not their sums. */
	showsMeans?: boolean;
	/** If not, it is not offered. A link still opens it, and it then says how to record what it lacks. */
	has?: (pool: Pool, run?: Run) => boolean | undefined;
}

const hasStacks = (_: Pool, run?: Run) => run?.document.has_stacks;
const hasTeam = (run?: Run) =>
	["tid", "rank"].some((key) => new Set(run?.document.samples.contexts[key]).size > 1);
const hasRuns = (pool: Pool) => pool.index.runs.length > 1;

export const TABS: Tab[] = [
	{ name: "overview", title: "Overview", group: "Overview", OfRun: Overview },
	{ name: "table", title: "Table", group: "What is hot", OfRun: Groups },
	{ name: "tree", title: "Tree", group: "What is hot", OfRun: Tree },
	{ name: "code", title: "Code", group: "What is hot", OfRun: CodeView },
	{
		name: "data",
		title: "Data",
		group: "What is hot",
		OfRun: Data,
		has: (_, run) => hasReports(run, DATA),
	},
	{ name: "flame", title: "Flame graph", group: "Who calls it", OfRun: FlameView, has: hasStacks },
	{ name: "calls", title: "Call tree", group: "Who calls it", OfRun: CallTreeView, has: hasStacks },
	{
		name: "callers",
		title: "Callers",
		group: "Who calls it",
		OfRun: Callers,
		has: (pool, run) => hasStacks(pool, run) || !!run?.document.arcs,
	},
	{
		name: "trace",
		title: "Trace",
		group: "When",
		OfRun: TraceView,
		has: (_, run) => !!run?.document.trace,
	},
	{
		name: "timeline",
		title: "Timeline",
		group: "When",
		OfRun: Timeline,
		has: (_, run) => run?.hasTimes || !!run?.document.ticks,
	},
	{
		name: "counters",
		title: "Counters",
		group: "When",
		OfPool: Counters,
		has: (pool) => pool.index.counters.length > 0,
	},
	{
		name: "waits",
		title: "Waits",
		group: "What waits",
		OfRun: Waits,
		has: (_, run) => hasReports(run, WAITS),
	},
	{
		name: "parallel",
		title: "Parallel",
		group: "What waits",
		OfRun: Parallel,
		has: (_, run) => hasReports(run, PARALLEL) && hasTeam(run),
	},
	{
		name: "compare",
		title: "Compare",
		group: "What changed",
		OfRun: Compare,
		showsMeans: true,
		has: hasRuns,
	},
	{ name: "runs", title: "Runs", group: "What changed", OfPool: Runs, has: hasRuns },
	{
		name: "control",
		title: "Control",
		group: "Control",
		OfPool: Control,
		has: (pool) => pool.index.is_live,
	},
];
