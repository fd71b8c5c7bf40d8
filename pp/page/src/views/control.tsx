// Starting and stopping the profiler, under --serve. A field shows the setting in force until it is edited.
import type { JSX } from "preact";
import { act, useLoaded } from "../load";
import { Loaded, Notice } from "../parts/notice";
import { actionTitle, type Profiler } from "../profiler";
import { total } from "../run";
import { type PoolProps, samplesText } from "../view";
import { EventForm } from "./control_events";

const SESSION_NAME = "Session name";

/** A setting of opctl, as the table in C describes it. */
interface Field {
	name: string;
	label: string;
	help: string;
	/** Of its line in the status. */
	statusLabel: string;
	/** What an emptied field sends; nothing if this is empty too. */
	off: string;
	isSwitch: boolean;
}

async function loadFields(): Promise<Field[]> {
	return JSON.parse(await act("form")) as Field[];
}

/** The values of the status's lines whose labels `matches` accepts. */
function inForce({ status }: Profiler, matches: (label: string) => boolean): string[] {
	const lines = Array.from(status?.text.matchAll(/^([^:\n]+): (.*)$/gm) ?? []);
	return lines.filter(([, label]) => matches(label)).map(([, , value]) => value);
}

function valueOf(profiler: Profiler, { name, statusLabel }: Field): string {
	return profiler.edits[name] ?? inForce(profiler, (label) => label === statusLabel).join();
}

function eventsOf(profiler: Profiler): string[] {
	return (
		profiler.edits.event?.split("\n") ?? inForce(profiler, (label) => /^Event \d+$/.test(label))
	);
}

function settingsOf(profiler: Profiler, fields: Field[]): string[][] {
	const settings = fields.map((field) => {
		const isEdited = profiler.edits[field.name] !== undefined;
		return [field.name, valueOf(profiler, field).trim() || (isEdited ? field.off : "")];
	});
	if (profiler.edits.event !== undefined)
		settings.push(["event", eventsOf(profiler).filter(Boolean).join(",") || "default"]);
	return settings.filter(([, value]) => value);
}

/** opctl's message, with this form's fields and buttons in place of its flags. */
function inOurWords(message: string, fields: Field[]): string {
	const labels = new Map([
		...fields.map(({ name, label }): [string, string] => [name, label]),
		...["start", "stop", "reset", "status"].map((name): [string, string] => [
			name,
			actionTitle(name),
		]),
		["dump", "Refresh"],
		["event", "Events"],
		["save", SESSION_NAME],
	]);
	return message
		.replace(/\bopctl: /g, "")
		.replace(
			/`?(?:opctl )?--([a-z-]+)(?:=([^\s`,;]*[^\s`,;.:]))?`?/g,
			(flag, name: string, value?: string) =>
				labels.has(name) ? `“${labels.get(name)}”${value ? ` ${value}` : ""}` : flag,
		);
}

function Fields({ profiler, fields }: { profiler: Profiler; fields: Field[] }): JSX.Element {
	return (
		<div class="fields">
			{fields.map((field) => (
				<label title={field.help}>
					{field.label}{" "}
					{field.isSwitch ? (
						<input
							type="checkbox"
							checked={valueOf(profiler, field) === "1"}
							onChange={({ currentTarget }) =>
								profiler.edit(field.name, currentTarget.checked ? "1" : "0")
							}
						/>
					) : (
						<input
							value={valueOf(profiler, field)}
							onInput={({ currentTarget }) => profiler.edit(field.name, currentTarget.value)}
						/>
					)}
				</label>
			))}
		</div>
	);
}

function Result({
	profiler: { result },
	fields,
}: {
	profiler: Profiler;
	fields: Field[];
}): JSX.Element {
	if (result.problem)
		return (
			<Notice
				text={inOurWords(result.problem.text, fields)}
				remedy={inOurWords(result.problem.remedy, fields)}
			/>
		);
	return (
		<pre role="status" aria-label="Result">
			{result.isBusy ? "Working…" : inOurWords(result.said ?? "", fields)}
		</pre>
	);
}

function Unsaved({ pool, profiler }: PoolProps): JSX.Element {
	const { value: run } = useLoaded(() => pool.run("current"), [pool]);
	if (!run || profiler.status?.isRunning) return <></>;
	return (
		<Notice
			text={`Start adds to the ${samplesText(total(run.events))} that are not saved`}
			remedy="For a fresh profile, first Save or Reset."
		/>
	);
}

export function Control(props: PoolProps): JSX.Element {
	const { pool, profiler } = props;
	const log = useLoaded(() => act("log"), [pool]),
		events = useLoaded(() => act("events"), [!!profiler.outage]),
		form = useLoaded(loadFields, [!!profiler.outage]);
	const fields = form.value ?? [];
	const name = profiler.edits.save ?? "";

	function press(action: string): void {
		if (action === "reset" && !confirm("Delete the samples of the current session?")) return;
		const settings = { start: settingsOf(profiler, fields), save: [["save", name]] }[action] ?? [];
		profiler.request({ action, settings });
	}

	// Without the list of fields, a start would send none of their values, and sample everything.
	const button = (action: string) => (
		<button
			type="button"
			aria-disabled={profiler.result.isBusy}
			disabled={(action === "save" && !name) || (action === "start" && !form.value)}
			onClick={() => press(action)}
		>
			{actionTitle(action)}
		</button>
	);
	return (
		<form onSubmit={(event) => event.preventDefault()}>
			<div class="tools">
				{["start", "refresh", "stop", "reset"].map(button)}
				<label>
					{SESSION_NAME}{" "}
					<input
						value={name}
						onInput={({ currentTarget }) => profiler.edit("save", currentTarget.value)}
					/>
				</label>
				{button("save")}
				<span>on {pool.index.remote || "this machine"}</span>
			</div>
			<Result profiler={profiler} fields={fields} />
			<Unsaved {...props} />
			<div class="columns">
				<section>
					<h2>Events</h2>
					<Loaded of={events}>
						{(xml) => (
							<EventForm
								xml={xml}
								specs={eventsOf(profiler)}
								change={(specs) => profiler.edit("event", specs.join("\n"))}
							/>
						)}
					</Loaded>
					<h2>Settings</h2>
					<Loaded of={form}>{() => <Fields profiler={profiler} fields={fields} />}</Loaded>
				</section>
				<section>
					<h2>Status</h2>
					<Loaded of={{ value: profiler.status, problem: profiler.statusProblem }}>
						{({ text }) => <pre aria-label="Status">{text}</pre>}
					</Loaded>
					<h2>End of the daemon's log</h2>
					<Loaded of={log}>
						{(text) => <pre aria-label="Log">{text || "There is no log yet."}</pre>}
					</Loaded>
				</section>
			</div>
		</form>
	);
}
