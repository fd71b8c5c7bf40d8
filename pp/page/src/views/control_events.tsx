// The form for events, counts and unit masks, from `ophelp --xml`.
import { range } from "d3-array";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";

const MOST_EVENTS = 8;
const USUAL_COUNT = 1000000;

/** One NAME:count:mask:kernel:user for each row that names an event. */
export function eventSpecs(form: FormData): string[] {
	return range(MOST_EVENTS)
		.filter((row) => form.get(`event${row}`))
		.map((row) => {
			const masks = form.getAll(`mask${row}`).map(String);
			const mask = masks.length === 1 ? masks[0] : masks.reduce((sum, bit) => sum | Number(bit), 0);
			const modes = ["kernel", "user"].map((mode) => Number(form.has(`${mode}${row}`)));
			return [form.get(`event${row}`), form.get(`count${row}`), mask, ...modes].join(":");
		});
}

function Masks({ list, row }: { list: Element; row: number }): JSX.Element {
	const isBits = list.getAttribute("category") === "bitmask",
		usual = Number(list.getAttribute("default"));
	return (
		<div class="masks">
			{Array.from(list.children, (mask) => {
				const value = Number(mask.getAttribute("mask"));
				return (
					<label>
						<input
							type={isBits ? "checkbox" : "radio"}
							name={`mask${row}`}
							value={(!isBits && mask.getAttribute("name")) || value}
							defaultChecked={isBits ? (usual & value) === value : usual === value}
						/>
						{mask.getAttribute("name")} {mask.getAttribute("desc")}
					</label>
				);
			})}
		</div>
	);
}

function EventRow({ events, row }: { events: Map<string, Element>; row: number }): JSX.Element {
	const [name, setName] = useState("");
	const event = events.get(name),
		masks = event?.querySelector("unit_masks");
	const least = Number(event?.getAttribute("min_count"));
	return (
		<fieldset>
			<select
				name={`event${row}`}
				aria-label={`Event ${row + 1}`}
				onChange={(change) => setName(change.currentTarget.value)}
			>
				<option value="">{row ? "none" : "default"}</option>
				{Array.from(events.keys(), (option) => (
					<option>{option}</option>
				))}
			</select>
			{event && (
				<span key={name}>
					<label>
						{" "}
						every{" "}
						<input
							type="number"
							name={`count${row}`}
							aria-label={`Count ${row + 1}`}
							min={least}
							defaultValue={least > 1 ? Math.max(least, USUAL_COUNT) : 1}
						/>
					</label>
					{["kernel", "user"].map((mode) => (
						<label>
							<input type="checkbox" name={`${mode}${row}`} defaultChecked />
							{mode}
						</label>
					))}
					<p>{event.getAttribute("desc")}</p>
					{masks && <Masks list={masks} row={row} />}
				</span>
			)}
		</fieldset>
	);
}

export function EventForm({ xml }: { xml: string }): JSX.Element {
	const [rows, setRows] = useState(1);
	const events = useMemo(
		() =>
			new Map(
				Array.from(
					new DOMParser().parseFromString(xml, "text/xml").querySelectorAll("event"),
					(event) => [event.getAttribute("event_name") ?? "", event],
				),
			),
		[xml],
	);
	return (
		<>
			{range(rows).map((row) => (
				<EventRow events={events} row={row} />
			))}
			{rows < MOST_EVENTS && (
				<button type="button" onClick={() => setRows(rows + 1)}>
					Add an event
				</button>
			)}
		</>
	);
}
