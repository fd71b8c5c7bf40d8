// Lines of code behind their samples, tinted by their share of their function.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Cost } from "../costs";
import type { EventFacts } from "../format";
import type { Count } from "../run";
import { figure, share } from "../view";

export const tint = (percent: number): string =>
	`color-mix(in srgb, var(--grew) ${percent > 0 ? 12 + 0.7 * percent : 0}%, var(--paper))`;

/** For a box that scrolls: whenever `aim` changes, it brings its element of the class "aim" into view. */
export function useAim(aim: unknown[]): { current: HTMLDivElement | null } {
	const box = useRef<HTMLDivElement>(null);
	useEffect(() => {
		const outer = box.current?.getBoundingClientRect(),
			inner = box.current?.querySelector(".aim")?.getBoundingClientRect();
		if (!box.current || !outer || !inner) return;
		if (inner.top < outer.top + inner.height || inner.bottom > outer.bottom - inner.height)
			box.current.scrollTop += inner.top - outer.top - outer.height / 3;
		if (inner.width < outer.width && (inner.left < outer.left || inner.right > outer.right))
			box.current.scrollLeft += inner.left - outer.left - (outer.width - inner.width) / 2;
	}, aim);
	return box;
}

interface PaneProps {
	label: string;
	kind: string;
	aim: unknown[];
	children: ComponentChildren;
}

export function Pane({ label, kind, aim, children }: PaneProps): JSX.Element {
	return (
		<div ref={useAim(aim)} class={`pane ${kind}`} role="region" aria-label={label} tabIndex={0}>
			<div class="heading">
				<span class="count">own</span>
				<span class="count">total</span>
				<span class="count">share</span>
			</div>
			{children}
		</div>
	);
}

interface HeatRowProps {
	cost: Cost;
	whole: Count;
	event: EventFacts;
	marks: { chosen: boolean; hottest: boolean; aim: boolean; foreign?: boolean };
	children: ComponentChildren;
}

export function HeatRow({ cost, whole, event, marks, children }: HeatRowProps): JSX.Element {
	const classes = Object.entries(marks).flatMap(([name, isSet]) => (isSet ? [name] : []));
	const percent = share(cost.total, whole);
	return (
		<div class={["row", ...classes].join(" ")} style={{ background: tint(percent) }}>
			<span class="count own">{cost.own.samples > 0 && figure(cost.own, event)}</span>
			<span class="count total">{cost.total.samples > 0 && figure(cost.total, event)}</span>
			<span class="count">{cost.total.samples > 0 && `${percent.toFixed(1)}%`}</span>
			{children}
		</div>
	);
}
