// What each thread did and when, down to single samples.
import { greatest, max } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Trace } from "../format";
import { AXIS_PX, TimeAxis, useWidth } from "../parts/axis";
import { Notice } from "../parts/notice";
import { WAITS_EVENT } from "../run";
import { go, link } from "../state";
import { entriesOf, type Process, processesOf } from "../trace";
import { integer, type ViewProps } from "../view";
import { Details, zoomTo } from "./trace_details";
import { type Canvas, rowsOf } from "./trace_rows";

const LABEL_PX = 260,
	EDGE_PX = 24,
	TICK_PX = 120,
	LEAST_DRAG_PX = 4,
	MOST_PROCESSES = 300;

/** Those within `range`; of too many, the longest. */
function inView(processes: Process[], [from, to]: number[]): Process[] {
	const within = processes.filter(({ start, end }) => start <= to && end >= from);
	const longest = new Set(
		within.toSorted((a, b) => b.end - b.start - (a.end - a.start)).slice(0, MOST_PROCESSES),
	);
	return within.filter((process) => longest.has(process));
}

function Tracks({ run, state, filter, trace }: ViewProps & { trace: Trace }): JSX.Element {
	const [drag, setDrag] = useState<[number, number]>();
	const [box, width] = useWidth();
	// Waits are drawn beside the samples of any event.
	const event = filter.event === WAITS_EVENT ? run.events[0].event : filter.event;
	const entries = useMemo(
		() => entriesOf(run, trace, filter, event),
		[run, event, JSON.stringify(filter.values)],
	);
	const processes = useMemo(() => processesOf(run, trace, entries), [entries]);
	const end = useMemo(() => max(entries, (entry) => entry.end) ?? 1, [entries]);
	const range = [
		Number(state.get("t0") ?? filter.range?.[0] ?? 0),
		Math.min(end, Number(state.get("t1") ?? filter.range?.[1] ?? end)),
	];
	const threads = processes.flatMap((process) => process.threads);
	const labelWidth = Math.min(LABEL_PX, width / 3);
	const x = scaleLinear(range, [labelWidth, width - EDGE_PX]).clamp(true);
	const picked = entries.find(({ index }) => String(index) === state.get("pick"));
	const charted =
		threads.find(({ track }) => track === state.get("track")) ??
		greatest(threads, (thread) => thread.entries.length);
	const canvas: Canvas = { run, trace, x, charted, picked };
	const shown = inView(processes, range);
	const { rows, height } = useMemo(() => rowsOf(canvas, shown, AXIS_PX), [processes, state, width]);

	const pixelAt = ({ currentTarget, clientX }: JSX.TargetedPointerEvent<SVGSVGElement>) =>
		clientX - currentTarget.getBoundingClientRect().left;

	function move(pointer: JSX.TargetedPointerEvent<SVGSVGElement>): void {
		if (!drag || Math.abs(pixelAt(pointer) - drag[0]) < LEAST_DRAG_PX) return;
		// Not before, or a click would never reach its link.
		pointer.currentTarget.setPointerCapture(pointer.pointerId);
		setDrag([drag[0], pixelAt(pointer)]);
	}

	function finish(): void {
		const [from, to] = (drag ?? [0, 0]).map(x.invert).sort((a, b) => a - b);
		if (from < to) go(zoomTo(from, to));
		setDrag(undefined);
	}

	const span = range[1] - range[0];
	return (
		<>
			<div class="tools">
				<span class="hint">
					Drag to zoom. Click a sample, wait or region for its details, and a thread for its flame
					chart.
				</span>
				<a href={link(zoomTo(range[0] - span, range[1] + span))}>Zoom out</a>
				<a href={link({ t0: undefined, t1: undefined })}>Show all</a>
				<span>
					<i class="key grew" /> running <i class="key shrank" /> waiting <i class="key region" />{" "}
					region
				</span>
			</div>
			{picked && (
				<Details run={run} trace={trace} entries={entries} threads={threads} entry={picked} />
			)}
			{shown.length === MOST_PROCESSES && (
				<p class="hint">The {MOST_PROCESSES} longest processes. Zoom in for the others.</p>
			)}
			<div ref={box}>
				<svg
					class="trace"
					aria-label="Trace"
					height={height}
					onDragStart={(start) => start.preventDefault()}
					onPointerDown={(pointer) => setDrag([pixelAt(pointer), pixelAt(pointer)])}
					onPointerMove={move}
					onPointerUp={finish}
					onPointerCancel={() => setDrag(undefined)}
				>
					<TimeAxis x={x} count={(width - labelWidth) / TICK_PX} />
					{rows}
					{drag && (
						<rect
							class="drag"
							x={Math.min(...drag)}
							width={Math.abs(drag[1] - drag[0])}
							height="100%"
						/>
					)}
				</svg>
			</div>
		</>
	);
}

export function TraceView(props: ViewProps): JSX.Element {
	const { trace } = props.run.document;
	if (!trace) return <Notice text="this profile has no trace" remedy="Record with `--trace`." />;
	return (
		<>
			{trace.is_cut && (
				<Notice
					text={`this page holds only the trace's first ${integer(trace.entries.kind.length)} entries`}
					remedy="Choose another part with opview's `--since` and `--until`."
				/>
			)}
			{trace.whole_from > 0 && (
				<Notice
					text={`the trace has dropped entries before +${trace.whole_from.toFixed(3)}s, so threads that seem idle there may have worked`}
					remedy="Record with a larger `--trace-size`."
				/>
			)}
			<Tracks {...props} trace={trace} />
		</>
	);
}
