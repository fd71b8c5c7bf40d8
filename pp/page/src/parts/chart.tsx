// A line chart of one series. The point nearest to the pointer tells its value.
import { least, max, min } from "d3-array";
import { format } from "d3-format";
import { scaleLinear } from "d3-scale";
import { line } from "d3-shape";
import type { JSX } from "preact";
import { useState } from "preact/hooks";

const WIDTH = 480,
	HEIGHT = 170,
	LEFT = 56,
	BOTTOM = 24,
	EDGE = 14,
	MOST_DOTS = 200;

export interface Point {
	x: number;
	y: number | null;
	label: string;
}

interface ChartProps {
	title: string;
	/** Of the values. */
	unit: string;
	points: Point[];
	/** Follows the numbers of the x axis. Without it, the points' order is all that x means. */
	xUnit?: string;
}

export function Chart({ title, unit, points, xUnit }: ChartProps): JSX.Element {
	const [pointed, setPointed] = useState<Point>();
	const known = points.filter((point) => point.y !== null);
	const lowest = Math.min(0, min(known, (point) => point.y) ?? 0),
		highest = Math.max(0, max(known, (point) => point.y) ?? 0);
	const x = scaleLinear([0, max(points, (point) => point.x) || 1], [LEFT, WIDTH - EDGE]);
	const y = scaleLinear([lowest, highest > lowest ? highest : 1], [HEIGHT - BOTTOM, EDGE]).nice();
	const tickText = y.tickFormat(4, highest - lowest < 1000 ? "~f" : "~s");
	const path = line<Point>(
		(point) => x(point.x),
		(point) => y(point.y ?? 0),
	).defined((point) => point.y !== null);

	function point({ currentTarget, clientX }: JSX.TargetedPointerEvent<SVGSVGElement>): void {
		const { left, width } = currentTarget.getBoundingClientRect();
		const at = ((clientX - left) * WIDTH) / width;
		setPointed(least(known, (other) => Math.abs(x(other.x) - at)));
	}

	const dot = (at: Point, radius: number) => <circle cx={x(at.x)} cy={y(at.y ?? 0)} r={radius} />;
	return (
		<figure>
			<figcaption>
				{title} <small>{unit}</small>
			</figcaption>
			<svg
				class="chart"
				viewBox={`0 0 ${WIDTH} ${HEIGHT}`}
				role="img"
				aria-label={title}
				onPointerMove={point}
			>
				{y.ticks(4).map((tick) => (
					<g transform={`translate(0,${y(tick)})`}>
						<line x1={LEFT} x2={WIDTH - EDGE} />
						<text x={LEFT - 6} dy="0.3em" text-anchor="end">
							{tick && tickText(tick)}
						</text>
					</g>
				))}
				{xUnit &&
					x.ticks(6).map((tick) => (
						<text x={x(tick)} y={HEIGHT - 6} text-anchor="middle">
							{tick} {xUnit}
						</text>
					))}
				<path d={path(points) ?? ""} />
				{known.length < MOST_DOTS && known.map((other) => dot(other, 3))}
				{pointed && dot(pointed, 5)}
			</svg>
			<p class="pointed">
				{pointed && `${pointed.label}: ${format(",.4~r")(pointed.y ?? 0)} ${unit}`}
			</p>
		</figure>
	);
}
