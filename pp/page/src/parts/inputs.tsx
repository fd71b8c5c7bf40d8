// Controls whose values live in the URL.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { TreeShape } from "../calls";
import { amend, current, go } from "../state";

interface ChoiceProps {
	label: string;
	name: string;
	value: string;
	options: readonly string[];
}

export function Choice({ label, name, value, options }: ChoiceProps): JSX.Element {
	return (
		<label>
			{label}{" "}
			<select
				aria-label={label}
				value={value}
				onChange={(event) => go({ [name]: event.currentTarget.value })}
			>
				{(options.includes(value) ? options : [value, ...options]).map((option) => (
					<option value={option}>{option}</option>
				))}
			</select>
		</label>
	);
}

export function Search({ state }: { state: URLSearchParams }): JSX.Element {
	const box = useRef<HTMLInputElement>(null);
	// Typing may be ahead of `state`, but never of the URL.
	useLayoutEffect(() => {
		const wanted = current().get("q") ?? "";
		if (box.current && box.current.value !== wanted) box.current.value = wanted;
	}, [state]);
	return (
		<label>
			Search{" "}
			<input type="search" ref={box} onInput={(event) => amend({ q: event.currentTarget.value })} />
		</label>
	);
}

export function matcher(state: URLSearchParams): (name: string) => boolean {
	const wanted = (state.get("q") ?? "").toLowerCase();
	return (name) => name.toLowerCase().includes(wanted);
}

function Switch({
	state,
	name,
	label,
}: {
	state: URLSearchParams;
	name: string;
	label: string;
}): JSX.Element {
	return (
		<label>
			<input
				type="checkbox"
				checked={state.has(name)}
				onChange={(event) =>
					go({ [name]: event.currentTarget.checked ? 1 : undefined, zoom: undefined })
				}
			/>
			{label}
		</label>
	);
}

export function ShapeSwitches({ state }: { state: URLSearchParams }): JSX.Element {
	return (
		<>
			<Switch state={state} name="inverted" label="Inverted" />
			{!state.has("inverted") && <Switch state={state} name="unfolded" label="Start-up frames" />}
		</>
	);
}

/** An older link zooms by places, which count the start-up frames too. */
export function shapeOf(state: URLSearchParams): TreeShape {
	const isUnfolded = state.has("unfolded") || /^\d/.test(state.get("zoom") ?? "");
	return { isInverted: state.has("inverted"), isFolded: !isUnfolded };
}
