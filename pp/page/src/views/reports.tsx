// opreport's own tables of waits, data and parallel jobs. They are of the whole run.
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Cell, Problem } from "../format";
import { type Finder, finderOf } from "../mentions";
import { FunctionName } from "../parts/function";
import { Notice, Unfiltered, Warnings } from "../parts/notice";
import { Bar, type Column, Name, Table } from "../parts/table";
import { type Run, UNKNOWN, WAITS_EVENT } from "../run";
import { type Changes, link } from "../state";
import { baseName, integer, type ViewProps } from "../view";
import { GroupTable } from "./groups";

type Row = Record<string, Cell | undefined>;
/** By the names of pp/opview/reports.c. */
type Titles = Record<string, string>;

export const WAITS: Titles = {
	waits: "Locks, I/O and other waits",
	waiters: "Who waited",
	wakers: "Wakers",
	thread_waits: "Each thread's time",
};
export const DATA: Titles = { latency: "Latency", cache_lines: "Cache lines" };
export const PARALLEL: Titles = {
	ranks: "Balance of ranks",
	regions: "OpenMP regions",
	region_threads: "OpenMP threads",
	threads: "Balance of threads",
};

const AMOUNTS = ["min", "mean", "max", "saving", "idle", "runtime", "work"];
const FUNCTIONS = ["symbol", "waiter", "waker", "region"];
/** What a row of waits is filtered by, on the way to its stacks. */
const WAIT_KEYS = ["wait", "object", "tid"];

export const hasReports = (run: Run | undefined, titles: Titles): boolean =>
	Object.keys(titles).some((name) => run?.document.reports?.[name]?.size);

interface Context {
	run: Run;
	report: string;
	/** The chosen event. */
	event: string;
	find: Finder;
}

/** A cell names a function, a region as "function (file:line)", or a stack as "inner < outer". */
function functionsIn({ run, event, find }: Context, row: Row, field: string): ComponentChildren {
	// A waiter may also have run, and on another line than that of its wait.
	const wanted = field === "waiter" ? WAITS_EVENT : event;
	return String(row[field] ?? "–")
		.split(" < ")
		.map((name, depth) => {
			const mentions = [name, name.replace(/ \(.*:\d+\)$/, "")];
			const [found] = mentions.flatMap(
				(mention) => find({ name: mention, image: row.image as string }, wanted) ?? [],
			);
			return (
				<>
					{depth > 0 && " < "}
					{found ? <FunctionName run={run} {...found} title={name} /> : <Name text={name} />}
				</>
			);
		});
}

/** Leads to the stacks of the row's waits, or to the functions of its member. */
function rowLink({ run, report }: Context, row: Row, field: string): string | undefined {
	const cleared = Object.fromEntries(run.keys.map((key) => [`only.${key}`, undefined]));
	const start: Changes = { ...cleared, from: undefined, to: undefined, zoom: undefined };
	if (field === "slowest" || (field === "tid" && !(report in WAITS))) {
		const [member] = /\d+$/.exec(String(row[field])) ?? [];
		const key = report === "ranks" ? "rank" : "tid";
		return (
			member &&
			link({
				...start,
				view: "table",
				by: "symbol",
				event: row.event ?? undefined,
				[`only.${key}`]: member,
			})
		);
	}
	if (!(report in WAITS) || !WAIT_KEYS.includes(field) || row[field] === null) return undefined;
	if (row.wait === "running")
		return link({ ...start, view: "flame", event: undefined, "only.tid": row.tid ?? undefined });
	const filters = Object.fromEntries(
		WAIT_KEYS.map((key) => [`only.${key}`, row[key] ?? undefined]),
	);
	return link({ ...start, ...filters, view: "flame", event: WAITS_EVENT });
}

function unitOfAmounts(run: Run): string {
	const units = new Set(run.events.map(({ unit }) => (unit === "nanoseconds" ? "s" : unit)));
	return [...units].join(" or ");
}

function columnOf(context: Context, title: string): Column<Row> {
	const value = (row: Row) => row[title] ?? null;
	const text = (row: Row) => String(row[title] ?? "–");
	const decimal = (row: Row) => Number(row[title]).toFixed(3);
	if (title.endsWith("percent"))
		return { title, value, show: (row) => <Bar percent={Number(row[title])} /> };
	if (title === "image")
		return { title, value, show: (row) => <Name text={baseName(text(row))} /> };
	if (title === "seconds") return { title, value, show: decimal };
	if (AMOUNTS.includes(title))
		return { title, unit: unitOfAmounts(context.run), value, show: decimal };
	if (title === "mean_latency") return { title, unit: "cycles", value };
	if (FUNCTIONS.includes(title))
		return { title, value, show: (row) => functionsIn(context, row, title) };
	if ([...WAIT_KEYS, "slowest", "pid"].includes(title))
		return {
			title,
			value,
			show: (row) => <Name text={text(row)} href={rowLink(context, row, title)} />,
		};
	return { title, value };
}

function Reports({
	run,
	state,
	event,
	filter,
	titles,
	otherwise,
}: ViewProps & { titles: Titles; otherwise: Problem }): JSX.Element {
	const find = useMemo(() => finderOf(run), [run]);
	if (!hasReports(run, titles)) return <Notice {...otherwise} />;
	const sections = Object.entries(titles).map(([name, title]) => {
		const report = run.document.reports?.[name];
		if (!report?.size) return undefined;
		const values = Object.keys(report.rows[0]).filter((field) => !report.keys.includes(field));
		const fields = [...values, ...report.keys.filter((field) => field !== "bar")];
		const context = { run, report: name, event: event.event, find };
		return (
			<section>
				<h2>
					{title} <Unfiltered filter={filter} />
					{report.size > report.rows.length && (
						<small>
							The first {report.rows.length} of {integer(report.size)} rows
						</small>
					)}
				</h2>
				<Table<Row>
					label={title}
					state={state}
					rows={report.rows}
					columns={fields.map((field) => columnOf(context, field))}
					isShort
				/>
				<Warnings of={report.notes} />
			</section>
		);
	});
	return (
		<>
			<Warnings of={run.document.warnings} />
			{sections}
		</>
	);
}

export function Waits(props: ViewProps): JSX.Element {
	return (
		<Reports
			{...props}
			titles={WAITS}
			otherwise={{ text: "this profile has no waits", remedy: "Record with `--off-cpu`." }}
		/>
	);
}

export function Data(props: ViewProps): JSX.Element {
	const { run, samples } = props;
	return (
		<>
			{run.document.reports?.cache_lines &&
				samples.some((sample) => run.value("data", sample) !== UNKNOWN) && (
					<>
						<h2>Variables and mappings</h2>
						<GroupTable {...props} by="data" />
					</>
				)}
			<Reports
				{...props}
				titles={DATA}
				otherwise={{
					text: "this profile has no data addresses",
					remedy: "Record with `-e page-faults:1 --data-address`, or with a load event.",
				}}
			/>
		</>
	);
}

export function Parallel(props: ViewProps): JSX.Element {
	return (
		<Reports
			{...props}
			titles={PARALLEL}
			otherwise={{
				text: "this profile has no ranks or threads",
				remedy: "Record with `mpirun operf`.",
			}}
		/>
	);
}
