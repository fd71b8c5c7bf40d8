// The form for events, counts and unit masks, from `ophelp --xml`.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";

const MOST_EVENTS = 8;
const USUAL_COUNT = 1000000;

/** NAME:count:mask:kernel:user. */
interface Spec {
	name: string;
	count: string;
	mask: string;
	kernel: string;
	user: string;
}

function parse(text: string): Spec {
	const words = text.split(":");
	const [count = "", mask = "", kernel = "1", user = "1"] =
		words.length > 4 ? words.splice(-4) : [];
	return { name: words.join(":"), count, mask, kernel, user };
}

const textOf = ({ name, count, mask, kernel, user }: Spec) =>
	name ? [name, count, mask, kernel, user].join(":") : "";

function usualSpec(name: string, event?: Element): Spec {
	const least = Number(event?.getAttribute("min_count"));
	const mask = event?.querySelector("unit_masks")?.getAttribute("default") ?? "0";
	return {
		name,
		count: String(least > 1 ? Math.max(least, USUAL_COUNT) : 1),
		mask,
		kernel: "1",
		user: "1",
	};
}

interface RowProps {
	row: number;
	spec: Spec;
	change: (spec: Spec) => void;
}

function Masks({ list, row, spec, change }: RowProps & { list: Element }): JSX.Element {
	const isBits = list.getAttribute("category") === "bitmask";
	return (
		<div class="masks">
			{Array.from(list.children, (mask) => {
				const value = Number(mask.getAttribute("mask")),
					name = mask.getAttribute("name");
				const bits = Number(spec.mask);
				return (
					<label>
						<input
							type={isBits ? "checkbox" : "radio"}
							name={`mask${row}`}
							checked={spec.mask === name || (isBits ? (bits & value) === value : bits === value)}
							onChange={() =>
								change({ ...spec, mask: isBits ? String(bits ^ value) : name || String(value) })
							}
						/>
						{name} {mask.getAttribute("desc")}
					</label>
				);
			})}
		</div>
	);
}

function EventRow({ events, ...props }: RowProps & { events: Map<string, Element> }): JSX.Element {
	const { row, spec, change } = props;
	const event = events.get(spec.name),
		masks = event?.querySelector("unit_masks");
	return (
		<fieldset>
			<select
				aria-label={`Event ${row + 1}`}
				value={spec.name}
				onChange={({ currentTarget: { value } }) => change(usualSpec(value, events.get(value)))}
			>
				<option value="">none</option>
				{Array.from(
					new Set([...events.keys(), spec.name]),
					(name) => name && <option>{name}</option>,
				)}
			</select>
			{spec.name && (
				<>
					<label>
						{" "}
						every{" "}
						<input
							type="number"
							aria-label={`Count ${row + 1}`}
							min={Number(event?.getAttribute("min_count"))}
							value={spec.count}
							onInput={({ currentTarget }) => change({ ...spec, count: currentTarget.value })}
						/>
					</label>
					{(["kernel", "user"] as const).map((mode) => (
						<label>
							<input
								type="checkbox"
								checked={spec[mode] !== "0"}
								onChange={({ currentTarget }) =>
									change({ ...spec, [mode]: currentTarget.checked ? "1" : "0" })
								}
							/>
							{mode}
						</label>
					))}
					<p>{event?.getAttribute("desc")}</p>
					{masks && <Masks {...props} list={masks} />}
				</>
			)}
		</fieldset>
	);
}

interface EventFormProps {
	xml: string;
	/** One for each row; "" for a row that names no event. */
	specs: string[];
	change: (specs: string[]) => void;
}

export function EventForm({ xml, specs, change }: EventFormProps): JSX.Element {
	const events = useMemo(() => {
		const elements = new DOMParser().parseFromString(xml, "text/xml").querySelectorAll("event");
		return new Map(
			Array.from(elements, (event) => [event.getAttribute("event_name") ?? "", event]),
		);
	}, [xml]);
	return (
		<>
			{specs.map((text, row) => (
				<EventRow
					events={events}
					row={row}
					spec={parse(text)}
					change={(spec) => change(specs.with(row, textOf(spec)))}
				/>
			))}
			{specs.length < MOST_EVENTS && (
				<button type="button" onClick={() => change([...specs, ""])}>
					Add an event
				</button>
			)}
		</>
	);
}
