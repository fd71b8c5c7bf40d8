// A table that sorts by any column, and shows its rows a page at a time.
import { ascending } from "d3-array";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import type { Cell } from "../format";
import type { Count } from "../run";
import { go } from "../state";
import { amount, integer, share, type ViewProps } from "../view";

const PAGE = 100,
	SHORT_PAGE = 12;

export interface Column<Row> {
	title: string;
	unit?: string;
	value: (row: Row) => Cell;
	show?: (row: Row) => ComponentChildren;
}

interface TableProps<Row> {
	/** Also names its order in the URL. */
	label: string;
	columns: Column<Row>[];
	rows: Row[];
	state: URLSearchParams;
	/** It shares its view with others, so it starts short. */
	isShort?: boolean;
}

export function Bar({ percent }: { percent: number }): JSX.Element {
	return (
		<span class="bar" style={{ "--share": `${percent}%` }}>
			{percent.toFixed(2)}
		</span>
	);
}

export function countColumns<Row extends Count>({ whole, event }: ViewProps): Column<Row>[] {
	return [
		{ title: "samples", value: (row) => row.samples },
		{
			title: "percent",
			value: (row) => row.weight,
			show: (row) => <Bar percent={share(row, whole)} />,
		},
		{ title: "amount", value: (row) => row.weight, show: (row) => amount(row.weight, event) },
	];
}

/** A name is never broken. One that is too long ends in dots, and has a title. */
export function Name({ text, href }: { text: string; href?: string }): JSX.Element {
	return (
		<a class="name" title={text} href={href}>
			{text}
		</a>
	);
}

function plain(cell: Cell): ComponentChildren {
	if (typeof cell !== "number") return <Name text={cell ?? "–"} />;
	return Number.isInteger(cell) ? integer(cell) : cell.toFixed(3);
}

export function Table<Row>({ label, columns, rows, state, isShort }: TableProps<Row>): JSX.Element {
	const [shown, setShown] = useState(isShort ? SHORT_PAGE : PAGE);
	const order = state.get(`sort.${label}`) ?? "";
	const chosen = columns.find(({ title }) => title === order.slice(1));
	const sign = order.startsWith("+") ? 1 : -1;
	const sorted = !chosen
		? rows
		: [...rows].sort((a, b) => sign * ascending(chosen.value(a) ?? "", chosen.value(b) ?? ""));
	const kinds = columns.map(({ title, value }) => {
		if (title.endsWith("percent")) return "number share";
		return rows.some((row) => typeof value(row) === "number") ? "number" : "text";
	});

	function heading(column: Column<Row>, i: number): JSX.Element {
		const isAscending = column === chosen ? sign < 0 : kinds[i] === "text";
		const sort = () => go({ [`sort.${label}`]: (isAscending ? "+" : "-") + column.title });
		return (
			<th
				scope="col"
				class={kinds[i]}
				aria-sort={column !== chosen ? "none" : sign > 0 ? "ascending" : "descending"}
			>
				<button onClick={sort}>{column.title.replaceAll("_", " ")}</button>
				{column.unit && <small>{column.unit}</small>}
			</th>
		);
	}

	return (
		<>
			<div class="wide">
				<table aria-label={label}>
					<thead>
						<tr>{columns.map(heading)}</tr>
					</thead>
					<tbody>
						{sorted.slice(0, shown).map((row) => (
							<tr>
								{columns.map((column, i) => (
									<td class={kinds[i]}>
										{column.show ? column.show(row) : plain(column.value(row))}
									</td>
								))}
							</tr>
						))}
					</tbody>
				</table>
			</div>
			{rows.length > shown && (
				<button onClick={() => setShown(shown * 4)}>
					Show more of the {integer(rows.length)} rows
				</button>
			)}
		</>
	);
}
