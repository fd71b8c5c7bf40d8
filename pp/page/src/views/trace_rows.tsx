// The rows of the trace: a process's life, a thread's state, its regions and its flame chart.
import { group, max } from "d3-array";
import type { ScaleLinear } from "d3-scale";
import type { JSX } from "preact";
import type { Trace } from "../format";
import { functionLink, shortName } from "../functions";
import type { Run } from "../run";
import { link } from "../state";
import { type Entry, type Process, slicesOf, type Thread } from "../trace";
import { entryTitle, lengthText, zoomTo } from "./trace_details";

const ROW_PX = 18,
	INDENT_PX = 10,
	LEAST_TEXT_PX = 30;

export interface Canvas {
	run: Run;
	trace: Trace;
	x: ScaleLinear<number, number>;
	/** The thread whose flame chart is shown. */
	charted?: Thread;
	picked?: Entry;
}

interface Span {
	start: number;
	end: number;
}

interface Bar extends Span {
	kind: string;
	title: string;
	text?: string;
	href: string;
}

function isInView({ x }: Canvas, { start, end }: Span): boolean {
	return end >= x.domain()[0] && start <= x.domain()[1];
}

/** One of those that share a pixel stands for them, so that a row never has more than the screen has. */
function visible<Item extends Span>(canvas: Canvas, items: Item[]): Item[] {
	let reached = -1;
	return items.filter((item) => {
		const right = Math.floor(canvas.x(item.end));
		if (!isInView(canvas, item) || right <= reached) return false;
		reached = right;
		return true;
	});
}

function bar({ x }: Canvas, { start, end, kind, title, text, href }: Bar): JSX.Element {
	const width = Math.max(1, x(end) - x(start));
	return (
		<a class={kind} href={href} tabIndex={width < LEAST_TEXT_PX ? -1 : 0}>
			<title>{title}</title>
			<rect x={x(start)} width={width} height={ROW_PX - 2} class={width > 4 ? "wide" : undefined} />
			{text && width >= LEAST_TEXT_PX && clipped(x(start) + 3, width - 4, text)}
		</a>
	);
}

function clipped(left: number, width: number, text: string): JSX.Element {
	return (
		<svg x={left} width={Math.max(0, width)} height={ROW_PX}>
			<text y={12}>{text}</text>
		</svg>
	);
}

function label({ x }: Canvas, depth: number, text: string): JSX.Element {
	return clipped(depth * INDENT_PX, x.range()[0] - depth * INDENT_PX - 6, text);
}

function entryBars(canvas: Canvas, entries: Entry[]): JSX.Element[] {
	return visible(canvas, entries).map((entry) => {
		const text = entryTitle(canvas.run, canvas.trace, entry);
		const kind = entry === canvas.picked ? `${entry.kind} picked` : entry.kind;
		const title = `${text}: ${lengthText(entry.end - entry.start)}`;
		return bar(canvas, { ...entry, kind, title, text, href: link({ pick: entry.index }) });
	});
}

function chartRows(canvas: Canvas, states: Entry[]): JSX.Element[][] {
	const { run, x } = canvas;
	const pixel = x.invert(x.range()[0] + 1) - x.domain()[0];
	const slices = slicesOf(run, visible(canvas, states), pixel);
	return Array.from(group(slices, ({ depth }) => depth).values(), (row) =>
		row.map((slice) => {
			const name = run.functionName(slice.index);
			const title = `${name}: ${lengthText(slice.end - slice.start)}`;
			// A function that only waited has no code to show for the CPU's event.
			const event = run.value("event", slice.entry, canvas.trace);
			return bar(canvas, {
				...slice,
				kind: "slice",
				title,
				text: shortName(name),
				href: functionLink(run, slice.index, "code", { event }),
			});
		}),
	);
}

function threadRows(canvas: Canvas, thread: Thread, depth: number): JSX.Element[][] {
	const states = thread.entries.filter(({ kind }) => kind === "sample" || kind === "wait");
	const regions = thread.entries.filter(({ kind }) => kind === "region");
	const name = (
		<a class="thread" href={link({ track: thread.track })}>
			{label(
				canvas,
				depth,
				`${thread === canvas.charted ? "▾" : "▸"} ${thread.name} ${thread.tid}`,
			)}
		</a>
	);
	const rows = [[name, ...entryBars(canvas, states)]];
	for (let level = 0; level <= (max(regions, ({ detail }) => detail) ?? -1); level++)
		rows.push(
			entryBars(
				canvas,
				regions.filter(({ detail }) => detail === level),
			),
		);
	return thread === canvas.charted ? [...rows, ...chartRows(canvas, states)] : rows;
}

function processRows(canvas: Canvas, process: Process): JSX.Element[][] {
	const { command, pid, start, end, depth } = process;
	const title = `${command} (${pid}): ${lengthText(end - start)}`;
	const life = bar(canvas, {
		start,
		end,
		kind: "process",
		title,
		text: command,
		href: link(zoomTo(start, end)),
	});
	const threads = process.threads.filter(({ entries }) =>
		entries.some((entry) => isInView(canvas, entry)),
	);
	return [
		[label(canvas, depth, command), life],
		...threads.flatMap((thread) => threadRows(canvas, thread, depth + 1)),
	];
}

export function rowsOf(
	canvas: Canvas,
	processes: Process[],
	top: number,
): { rows: JSX.Element[]; height: number } {
	const rows = processes.flatMap((process) => processRows(canvas, process));
	return {
		rows: rows.map((row, i) => <g transform={`translate(0,${top + i * ROW_PX})`}>{row}</g>),
		height: top + rows.length * ROW_PX,
	};
}
