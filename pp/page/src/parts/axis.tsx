// The axis of time that the timeline and the trace share, and the width that it has to fill.
import type { ScaleLinear } from "d3-scale";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

export const AXIS_PX = 22;

export function useWidth(): [{ current: HTMLDivElement | null }, number] {
	const box = useRef<HTMLDivElement>(null);
	const [width, setWidth] = useState(innerWidth);
	useLayoutEffect(() => {
		const update = () => setWidth(box.current?.clientWidth ?? innerWidth);
		update();
		addEventListener("resize", update);
		return () => removeEventListener("resize", update);
	}, []);
	return [box, width];
}

/** `x` is from seconds to pixels. */
export function TimeAxis({
	x,
	count,
}: {
	x: ScaleLinear<number, number>;
	count: number;
}): JSX.Element {
	return (
		<>
			{x.ticks(Math.max(2, count)).map((tick) => (
				<g class="tick" transform={`translate(${x(tick)},0)`}>
					<text y={12} text-anchor="middle">
						{tick} s
					</text>
					<line y1={AXIS_PX - 4} y2="100%" />
				</g>
			))}
		</>
	);
}
