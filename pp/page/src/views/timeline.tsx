// When each thread, CPU or rank was sampled. Dragging chooses a range for the other views.
import { max } from "d3-array";
import { scaleLinear } from "d3-scale";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Samples } from "../format";
import { Choice } from "../parts/inputs";
import { Notice } from "../parts/notice";
import { groupBy, type Sample } from "../run";
import { go } from "../state";
import { integer, samplesText, type ViewProps } from "../view";

const LANE_KEYS = ["thread", "process", "cpu", "rank"] as const;
const WIDTH = 1200,
	LABEL = 190,
	LANE = 30,
	AXIS = 22,
	MOST_LANES = 64;

interface Slice {
	start: number;
	end: number;
	/** Weight for each second. */
	rate: number;
}

function slicesOf({ contexts }: Samples, samples: Sample[]): Slice[] {
	return groupBy(samples, ({ context }) => String(contexts.time[context]))
		.map(({ members, weight }) => {
			const start = contexts.time[members[0].context] / 1e6,
				span = contexts.span[members[0].context] / 1e6;
			return { start, end: start + span, rate: weight / span };
		})
		.filter(({ start }) => start >= 0);
}

function RangeInputs({ state }: { state: URLSearchParams }): JSX.Element {
	return (
		<>
			{["from", "to"].map((name) => (
				<label>
					{name}{" "}
					<input
						type="number"
						min={0}
						step="any"
						value={state.get(name) ?? ""}
						aria-label={name}
						onChange={(event) => go({ [name]: event.currentTarget.value })}
					/>{" "}
					s
				</label>
			))}
		</>
	);
}

export function Timeline({ run, filter, state }: ViewProps): JSX.Element {
	const [drag, setDrag] = useState<[number, number]>();
	const key = LANE_KEYS.find((name) => name === state.get("lanes")) ?? "thread";
	const list = run.hasTimes ? run.document.samples : run.document.ticks;
	if (!list)
		return (
			<Notice
				text="this profile does not say when it was sampled"
				remedy="Record with `--time-slices=MS`."
			/>
		);

	const values = filter.values.filter(
		([name]) => run.hasTimes || LANE_KEYS.some((lane) => lane === name && lane !== "cpu"),
	);
	const groups = groupBy(run.select({ event: filter.event, values }, list), (sample) =>
		run.value(key, sample, list),
	);
	const lanes = groups
		.slice(0, MOST_LANES)
		.map((group) => ({ ...group, slices: slicesOf(list, group.members) }))
		.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
	const slices = lanes.flatMap((lane) => lane.slices);
	const x = scaleLinear([0, max(slices, ({ end }) => end) ?? 1], [LABEL, WIDTH - 20]).clamp(true);
	const height = scaleLinear([0, max(slices, ({ rate }) => rate) ?? 1], [0, LANE - 4]);
	const chosen = drag ?? filter.range;

	function timeAt({ currentTarget, clientX }: JSX.TargetedPointerEvent<SVGSVGElement>): number {
		const { left, width } = currentTarget.getBoundingClientRect();
		return Number(x.invert(((clientX - left) * WIDTH) / width).toFixed(3));
	}

	function finish(): void {
		if (!drag) return;
		go(
			drag[0] === drag[1]
				? { from: undefined, to: undefined }
				: { from: Math.min(...drag), to: Math.max(...drag) },
		);
		setDrag(undefined);
	}

	return (
		<>
			<div class="tools">
				<Choice label="Lanes" name="lanes" value={key} options={LANE_KEYS} />
				{run.hasTimes && (
					<>
						<RangeInputs state={state} />
						<span>Drag to choose a range.</span>
					</>
				)}
				{groups.length > MOST_LANES && (
					<span>
						The busiest {MOST_LANES} of {integer(groups.length)}.
					</span>
				)}
			</div>
			{!run.hasTimes && (
				<Notice
					text="this profile has no time slices"
					remedy="To see CPUs here, and to choose a range, record with `--time-slices=MS`."
				/>
			)}
			<svg
				class="timeline"
				role="img"
				aria-label="Timeline"
				viewBox={`0 0 ${WIDTH} ${lanes.length * LANE + AXIS}`}
				onPointerDown={(event) => run.hasTimes && setDrag([timeAt(event), timeAt(event)])}
				onPointerMove={(event) => drag && setDrag([drag[0], timeAt(event)])}
				onPointerUp={finish}
				onPointerLeave={finish}
			>
				{x.ticks(10).map((tick) => (
					<g transform={`translate(${x(tick)},0)`}>
						<text y={12} text-anchor="middle">
							{tick} s
						</text>
						<line y1={AXIS - 4} y2="100%" />
					</g>
				))}
				{lanes.map((lane, i) => (
					<g class="lane" transform={`translate(0,${AXIS + (i + 1) * LANE})`}>
						<title>
							{lane.name}: {samplesText(lane)}
						</title>
						<text y={-10}>
							{key} {lane.name}
						</text>
						<line x2={WIDTH} />
						<path
							d={lane.slices
								.map(
									({ start, end, rate }) =>
										`M${x(start)} 0v${-Math.max(1, height(rate))}H${x(end)}V0z`,
								)
								.join("")}
						/>
					</g>
				))}
				{chosen && (
					<rect
						x={x(Math.min(...chosen))}
						width={Math.abs(x(chosen[1]) - x(chosen[0]))}
						height="100%"
					/>
				)}
			</svg>
		</>
	);
}
