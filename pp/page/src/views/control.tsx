// Starting and stopping the profiler, under --serve.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Problem } from "../format";
import { act, asProblem, useLoaded } from "../load";
import { Loaded, Notice } from "../parts/notice";
import type { PoolProps } from "../view";
import { eventSpecs, EventForm } from "./control_events";

/** A setting of opctl, as the table in C describes it. */
interface Field {
	name: string;
	label: string;
	help: string;
	/** What an empty field sends; nothing if this is empty too. */
	off: string;
	isSwitch: boolean;
}

async function loadFields(): Promise<Field[]> {
	return JSON.parse(await act("form")) as Field[];
}

function settingsOf(form: FormData, fields: Field[]): string[][] {
	return [
		["event", eventSpecs(form).join(",") || "default"],
		...fields.map(({ name, off }) => [name, String(form.get(name) ?? "").trim() || off]),
	].filter(([, value]) => value);
}

function Fields({ fields }: { fields: Field[] }): JSX.Element {
	return (
		<div class="fields">
			{fields.map(({ name, label, help, isSwitch }) => (
				<label title={help}>
					{label}{" "}
					{isSwitch ? <input type="checkbox" name={name} value="1" /> : <input name={name} />}
				</label>
			))}
		</div>
	);
}

export function Control({ pool, reload }: PoolProps): JSX.Element {
	const form = useRef<HTMLFormElement>(null);
	const [result, setResult] = useState<{ said?: string; problem?: Problem; isBusy?: boolean }>({});
	const status = useLoaded(() => act("status"), [pool]),
		log = useLoaded(() => act("log"), [pool]);
	const events = useLoaded(() => act("events"), []);
	const fields = useLoaded(loadFields, []);

	async function run(action: string): Promise<void> {
		const data = new FormData(form.current ?? undefined);
		if (
			result.isBusy ||
			(action === "reset" && !confirm("Delete the samples of the current session?"))
		)
			return;
		setResult({ isBusy: true });
		try {
			const settings = {
				start: settingsOf(data, fields.value ?? []),
				save: [["save", String(data.get("save"))]],
			}[action];
			setResult({ said: (await act(action, settings)) || "Done." });
		} catch (error) {
			setResult({ problem: asProblem(error) });
		}
		reload();
	}

	const button = (action: string) => (
		<button type="button" aria-disabled={result.isBusy} onClick={() => void run(action)}>
			{action.charAt(0).toUpperCase() + action.slice(1)}
		</button>
	);
	return (
		<form ref={form} onSubmit={(event) => event.preventDefault()}>
			<div class="tools">
				{["start", "refresh", "stop", "reset"].map(button)}
				<label>
					Session name <input name="save" />
				</label>
				{button("save")}
				<span>on {pool.index.remote || "this machine"}</span>
			</div>
			{result.problem ? (
				<Notice text={result.problem.text} remedy={result.problem.remedy} />
			) : (
				<pre role="status" aria-label="Result">
					{result.isBusy ? "Working…" : result.said}
				</pre>
			)}
			<div class="columns">
				<section>
					<h2>Events</h2>
					<Loaded of={events}>{(xml) => <EventForm xml={xml} />}</Loaded>
					<h2>Settings</h2>
					<Loaded of={fields}>{(loaded) => <Fields fields={loaded} />}</Loaded>
				</section>
				<section>
					<h2>Status</h2>
					<Loaded of={status}>{(text) => <pre aria-label="Status">{text}</pre>}</Loaded>
					<h2>End of the daemon's log</h2>
					<Loaded of={log}>
						{(text) => <pre aria-label="Log">{text || "There is no log yet."}</pre>}
					</Loaded>
				</section>
			</div>
		</form>
	);
}
