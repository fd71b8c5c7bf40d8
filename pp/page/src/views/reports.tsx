// opreport's own tables of waits, data and parallel jobs. They are of the whole run.
import type { JSX } from "preact";
import type { Cell, Problem } from "../format";
import { Notice } from "../parts/notice";
import { Bar, type Column, Table } from "../parts/table";
import { UNKNOWN } from "../run";
import { baseName, integer, type ViewProps } from "../view";
import { GroupTable } from "./groups";

type Row = Record<string, Cell>;

function columnOf(title: string): Column<Row> {
	const value = (row: Row) => row[title];
	if (title.endsWith("percent"))
		return { title, value, show: (row) => <Bar percent={Number(row[title])} /> };
	if (title === "image") return { title, value, show: (row) => baseName(String(row[title])) };
	if (["pid", "tid"].includes(title)) return { title, value, show: value };
	const isTime = ["seconds", "min", "mean", "max", "saving", "idle", "runtime", "work"].includes(
		title,
	);
	return { title, value, show: isTime ? (row) => Number(row[title]).toFixed(3) : undefined };
}

function Reports({
	run,
	state,
	titles,
	otherwise,
}: ViewProps & { titles: Record<string, string>; otherwise: Problem }): JSX.Element {
	const sections = Object.entries(titles).flatMap(([name, title]) => {
		const report = run.document.reports?.[name];
		if (!report?.size) return [];
		const values = Object.keys(report.rows[0]).filter((field) => !report.keys.includes(field));
		const fields = [...values, ...report.keys.filter((field) => field !== "bar")];
		return (
			<section>
				<h2>
					{title}{" "}
					<small>
						Of the whole run
						{report.size > report.rows.length &&
							`; the first ${report.rows.length} of ${integer(report.size)} rows`}
					</small>
				</h2>
				<Table
					label={title}
					state={state}
					rows={report.rows}
					columns={fields.map(columnOf)}
					isShort
				/>
				{report.notes.map((note) => (
					<p>{note}</p>
				))}
			</section>
		);
	});
	return sections.length ? <>{sections}</> : <Notice {...otherwise} />;
}

export function Waits(props: ViewProps): JSX.Element {
	return (
		<Reports
			{...props}
			titles={{
				waits: "Locks, I/O and other waits",
				waiters: "Who waited",
				wakers: "Wakers",
				thread_waits: "Each thread's time",
			}}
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
				titles={{ latency: "Latency", cache_lines: "Cache lines" }}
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
			titles={{
				ranks: "Balance of ranks",
				regions: "OpenMP regions",
				region_threads: "OpenMP threads",
				threads: "Balance of threads",
			}}
			otherwise={{
				text: "this profile has no ranks or threads",
				remedy: "Record with `mpirun operf`.",
			}}
		/>
	);
}
