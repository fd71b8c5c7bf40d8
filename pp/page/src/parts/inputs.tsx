// Controls whose values live in the URL.
import type { JSX } from "preact";
import { amend, type Changes, go } from "../state";

interface ChoiceProps {
	label: string;
	name: string;
	value: string;
	options: readonly string[];
	/** What a new choice makes meaningless. */
	resets?: Changes;
}

export function Choice({ label, name, value, options, resets }: ChoiceProps): JSX.Element {
	return (
		<label>
			{label}{" "}
			<select
				aria-label={label}
				value={value}
				onChange={(event) => go({ ...resets, [name]: event.currentTarget.value })}
			>
				{(options.includes(value) ? options : [value, ...options]).map((option) => (
					<option value={option}>{option}</option>
				))}
			</select>
		</label>
	);
}

export function Search({ state }: { state: URLSearchParams }): JSX.Element {
	return (
		<label>
			Search{" "}
			<input
				type="search"
				defaultValue={state.get("q") ?? ""}
				onInput={(event) => amend({ q: event.currentTarget.value })}
			/>
		</label>
	);
}

export function matcher(state: URLSearchParams): (name: string) => boolean {
	const wanted = (state.get("q") ?? "").toLowerCase();
	return (name) => name.toLowerCase().includes(wanted);
}

export function Inverted({ state }: { state: URLSearchParams }): JSX.Element {
	return (
		<label>
			<input
				type="checkbox"
				checked={state.has("inverted")}
				onChange={(event) =>
					go({ inverted: event.currentTarget.checked ? 1 : undefined, zoom: undefined })
				}
			/>
			Inverted
		</label>
	);
}
