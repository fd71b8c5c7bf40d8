// When each thread, process, CPU or rank was sampled. Dragging chooses a range for all views.
import { max, min } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Samples } from "../format";
import { type Filter, type Group, groupBy, isLevel, type Run, type Sample } from "../run";
import { go } from "../state";
import { integer, samplesText } from "../view";
import { AXIS_PX, TimeAxis, useWidth } from "./axis";

export const LANE_KEYS = ["thread", "process", "cpu", "rank"];
const LABEL_PX = 190,
	LANE_PX = 30,
	EDGE_PX = 20,
	TICK_PX = 100,
	MOST_LANES = 64;

export const laneKey = (state: URLSearchParams, usual = "thread"): string =>
	LANE_KEYS.find((name) => name === state.get("lanes")) ?? usual;

interface Slice {
	start: number;
	end: number;
	/** Weight for each second, or the level of the heap. */
	rate: number;
}

function slicesOf({ contexts }: Samples, samples: Sample[], areLevels: boolean): Slice[] {
	return groupBy(samples, ({ context }) => String(contexts.time[context]))
		.map(({ members, weight }) => {
			const start = contexts.time[members[0].context],
				span = contexts.span[members[0].context];
			return {
				start: start / 1e6,
				end: (start + span) / 1e6,
				rate: areLevels ? weight : weight / span,
			};
		})
		.filter(({ start }) => start >= 0);
}

/** A thread is one lane, under all the names that it took. */
function threadsOf(run: Run, list: Samples, samples: Sample[]): Group[] {
	const { time, thread } = list.contexts;
	const identity = (sample: Sample) =>
		["host", "pid", "tid"].map((key) => run.value(key, sample, list)).join();
	return groupBy(samples, identity).map((group) => {
		const contexts = [...new Set(group.members.map(({ context }) => context))];
		const names = new Set(
			contexts.sort((a, b) => time[a] - time[b]).map((i) => run.text(thread[i])),
		);
		return {
			...group,
			name: `${[...names].join(" → ")} ${run.value("tid", group.members[0], list)}`,
		};
	});
}

function groupsOf(run: Run, list: Samples, filter: Filter, key: string): Group[] {
	// Without slices, only each thread's counts have times.
	const values = filter.values.filter(([name]) => run.hasTimes || name in list.contexts);
	const samples = run.select({ event: filter.event, values }, list);
	if (key === "thread") return threadsOf(run, list, samples);
	return groupBy(samples, (sample) => run.value(key, sample, list));
}

/** The least range of whole slices that holds both times. */
function snap(slices: Slice[], times: number[]): [number, number] {
	const from = Math.min(...times),
		to = Math.max(...times);
	const touched = slices.filter(({ start, end }) => end > from && start < to);
	return [
		Math.min(from, min(touched, ({ start }) => start) ?? from),
		Math.max(to, max(touched, ({ end }) => end) ?? to),
	];
}

interface StripProps {
	run: Run;
	filter: Filter;
	state: URLSearchParams;
	by?: string;
	most?: number;
}

export function Strip({
	run,
	filter,
	state,
	by = laneKey(state),
	most = MOST_LANES,
}: StripProps): JSX.Element {
	const [drag, setDrag] = useState<[number, number]>();
	const [box, width] = useWidth();
	const list = run.hasTimes ? run.document.samples : run.document.ticks;
	const [lanes, count] = useMemo(() => {
		if (!list) return [[], 0];
		const groups = groupsOf(run, list, filter, by);
		// A time slice has the blocks that were allocated in it, and a tick the highest level.
		const areLevels = !run.hasTimes && isLevel(run.event(filter.event));
		const busiest = groups
			.slice(0, most)
			.map((group) => ({ ...group, slices: slicesOf(list, group.members, areLevels) }));
		return [
			busiest.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true })),
			groups.length,
		];
	}, [run, by, filter.event, JSON.stringify(filter.values)]);
	if (!list) return <></>;

	const slices = lanes.flatMap((lane) => lane.slices);
	const end = Math.max(
		max(slices, (slice) => slice.end) ?? 0,
		run.document.profile.duration_ms / 1000,
	);
	const labelWidth = Math.min(LABEL_PX, width / 3);
	const x = scaleLinear([0, end || 1], [labelWidth, width - EDGE_PX]).clamp(true);
	const height = scaleLinear([0, max(slices, ({ rate }) => rate) ?? 1], [0, LANE_PX - 4]);
	const chosen = drag
		? snap(slices, drag)
		: filter.range && (run.covered(filter.range) ?? filter.range);

	function timeAt({ currentTarget, clientX }: JSX.TargetedPointerEvent<SVGSVGElement>): number {
		return Number(x.invert(clientX - currentTarget.getBoundingClientRect().left).toFixed(3));
	}

	function begin(event: JSX.TargetedPointerEvent<SVGSVGElement>): void {
		if (!run.hasTimes) return;
		event.currentTarget.setPointerCapture(event.pointerId);
		setDrag([timeAt(event), timeAt(event)]);
	}

	function finish(event: JSX.TargetedPointerEvent<SVGSVGElement>): void {
		if (!drag) return;
		const [from, to] = drag[0] === timeAt(event) ? [] : snap(slices, [drag[0], timeAt(event)]);
		go({ from, to });
		setDrag(undefined);
	}

	const bars = ({ start, end: stop, rate }: Slice) =>
		`M${x(start)} 0v${-Math.max(1, height(rate))}H${x(stop)}V0z`;
	return (
		<div ref={box}>
			<svg
				class="timeline"
				role="img"
				aria-label="Timeline"
				height={lanes.length * LANE_PX + AXIS_PX}
				onPointerDown={begin}
				onPointerMove={(event) => drag && setDrag([drag[0], timeAt(event)])}
				onPointerUp={finish}
				onPointerCancel={() => setDrag(undefined)}
			>
				<TimeAxis x={x} count={(width - labelWidth) / TICK_PX} />
				{lanes.map((lane, i) => (
					<g class="lane" transform={`translate(0,${AXIS_PX + (i + 1) * LANE_PX})`}>
						<title>
							{lane.name}: {samplesText(lane)}
						</title>
						<svg y={-LANE_PX} width={labelWidth - 6} height={LANE_PX}>
							<text y={LANE_PX - 10}>
								{["cpu", "rank"].includes(by) ? `${by} ${lane.name}` : lane.name}
							</text>
						</svg>
						<line x2={width} />
						<path d={lane.slices.map(bars).join("")} />
					</g>
				))}
				{chosen && <rect x={x(chosen[0])} width={x(chosen[1]) - x(chosen[0])} height="100%" />}
			</svg>
			{count > most && (
				<small>
					The busiest {most} of {integer(count)}.
				</small>
			)}
		</div>
	);
}
