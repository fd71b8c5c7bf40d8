// A line of code behind its samples, tinted by its share of its function.
import type { ComponentChildren, JSX } from "preact";
import type { Count } from "../run";
import { integer, share } from "../view";

export const tint = (percent: number): string =>
	`color-mix(in srgb, var(--grew) ${percent && 12 + 0.7 * percent}%, var(--paper))`;

interface HeatRowProps {
	count: Count;
	whole: Count;
	isChosen: boolean;
	isHottest: boolean;
	children: ComponentChildren;
}

export function HeatRow({
	count,
	whole,
	isChosen,
	isHottest,
	children,
}: HeatRowProps): JSX.Element {
	return (
		<div
			class={`row${isChosen ? " chosen" : ""}${isHottest ? " hottest" : ""}`}
			style={{ background: tint(share(count, whole)) }}
		>
			<span class="count">{count.samples > 0 && integer(count.samples)}</span>
			<span class="count">{count.samples > 0 && `${share(count, whole).toFixed(1)}%`}</span>
			{children}
		</div>
	);
}
