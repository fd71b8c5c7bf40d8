// ocount's intervals and derived metrics.
import { groups } from "d3-array";
import type { JSX } from "preact";
import { Chart } from "../parts/chart";
import { Notice } from "../parts/notice";
import type { PoolProps } from "../view";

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
	const points = intervals.flatMap(({ time, rows }) =>
		rows.map(({ name, value, unit, cpu, tid }) => ({
			title: [
				name,
				unit && `(${unit})`,
				cpu !== undefined && `on CPU ${cpu}`,
				tid && `in thread ${tid}`,
			]
				.filter(Boolean)
				.join(" "),
			x: time - start,
			y: value,
			label: `${(time - start).toFixed(2)} s`,
		})),
	);
	return (
		<div class="charts">
			{groups(points, ({ title }) => title).map(([title, series]) => (
				<Chart title={title} points={series} unit="s" />
			))}
		</div>
	);
}
