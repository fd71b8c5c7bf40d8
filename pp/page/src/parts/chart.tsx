// A line chart of one series.
import { max } from "d3-array";
import { scaleLinear } from "d3-scale";
import { line } from "d3-shape";
import type { JSX } from "preact";

const WIDTH = 480,
	HEIGHT = 170,
	LEFT = 56,
	BOTTOM = 24,
	EDGE = 14;

export interface Point {
	x: number;
	y: number | null;
	label: string;
}

interface ChartProps {
	title: string;
	points: Point[];
	/** Follows the numbers of the x axis. Without it, the points' order is all that x means. */
	unit?: string;
}

export function Chart({ title, points, unit }: ChartProps): JSX.Element {
	const x = scaleLinear([0, max(points, (point) => point.x) || 1], [LEFT, WIDTH - EDGE]);
	const y = scaleLinear([0, max(points, (point) => point.y) || 1], [HEIGHT - BOTTOM, EDGE]).nice();
	const path = line<Point>(
		(point) => x(point.x),
		(point) => y(point.y ?? 0),
	).defined((point) => point.y !== null);
	return (
		<figure>
			<figcaption>{title}</figcaption>
			<svg class="chart" width={WIDTH} height={HEIGHT} role="img" aria-label={title}>
				{y.ticks(4).map((tick) => (
					<g transform={`translate(0,${y(tick)})`}>
						<line x1={LEFT} x2={WIDTH - EDGE} />
						<text x={LEFT - 6} dy="0.3em" text-anchor="end">
							{tick && y.tickFormat(4, y.domain()[1] < 1000 ? "~f" : "~s")(tick)}
						</text>
					</g>
				))}
				{unit &&
					x.ticks(6).map((tick) => (
						<text x={x(tick)} y={HEIGHT - 6} text-anchor="middle">
							{tick} {unit}
						</text>
					))}
				<path d={path(points) ?? ""} />
				{points.length < 200 &&
					points.map(
						(point) =>
							point.y !== null && (
								<circle cx={x(point.x)} cy={y(point.y)} r={3}>
									<title>
										{point.label}: {point.y}
									</title>
								</circle>
							),
					)}
			</svg>
		</figure>
	);
}
