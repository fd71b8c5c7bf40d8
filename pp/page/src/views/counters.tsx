// ocount's intervals and derived metrics.
import { groups } from "d3-array";
import type { JSX } from "preact";
import type { Interval } from "../format";
import { Chart } from "../parts/chart";
import { Notice } from "../parts/notice";
import type { PoolProps } from "../view";

type Row = Interval["rows"][number];

const isCount = ({ kind }: Row) => kind !== "metric";

function titleOf({ name, cpu, tid }: Row): string {
	return [name, cpu !== undefined && `on CPU ${cpu}`, tid && `in thread ${tid}`]
		.filter(Boolean)
		.join(" ");
}

function unitOf(row: Row): string {
	if (!isCount(row)) return row.unit ?? "";
	return `${row.unit || (row.name.endsWith("-clock") ? "ns" : "events")} a second`;
}

export function Counters({ pool }: PoolProps): JSX.Element {
	const intervals = pool.index.counters;
	if (!intervals.length) {
		return (
			<Notice
				text="this page has no counts"
				remedy="Run `ocount -i 100 --format=json -f FILE COMMAND`, and give opview `--counters=FILE`."
			/>
		);
	}
	const start = intervals[0].time - intervals[0].duration_ns / 1e9;
	const points = intervals.flatMap(({ time, duration_ns: duration, rows }) =>
		rows.map((row) => ({
			title: titleOf(row),
			unit: unitOf(row),
			x: time - start,
			// Intervals differ in length, and the last is nearly always short.
			y: row.value !== null && isCount(row) ? (row.value * 1e9) / duration : row.value,
			label: `${(time - start).toFixed(2)} s`,
		})),
	);
	return (
		<div class="charts">
			{groups(points, ({ title }) => title).map(([title, series]) => (
				<Chart title={title} unit={series[0].unit} points={series} xUnit="s" />
			))}
		</div>
	);
}
