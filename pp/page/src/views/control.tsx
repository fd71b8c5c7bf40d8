// Starting and stopping the profiler, under --serve.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Problem } from "../format";
import { act, asProblem, useLoaded } from "../load";
import { Loaded, Notice } from "../parts/notice";
import type { PoolProps } from "../view";
import { eventSpecs, EventForm } from "./control_events";

const TEXT_SETTINGS = {
	callgraph: "Stack depth",
	frequency: "Frequency (Hz)",
	"time-slices": "Time slices (ms)",
	pid: "Only these processes",
	"cpu-list": "Only these CPUs",
	duration: "Duration (s)",
};
const SWITCHES = { "off-cpu": "Waits", "data-address": "Data addresses" };
/** opctl remembers these, so an empty field must turn them off. */
const OFF: Record<string, string | undefined> = {
	callgraph: "0",
	frequency: "0",
	"time-slices": "0",
	"cpu-list": "all",
};

function settingsOf(form: FormData): string[][] {
	return [
		["event", eventSpecs(form).join(",") || "default"],
		...Object.keys(TEXT_SETTINGS).map((name) => [
			name,
			String(form.get(name)).trim() || (OFF[name] ?? ""),
		]),
		...Object.keys(SWITCHES).map((name) => [name, form.has(name) ? "1" : "0"]),
	].filter(([, value]) => value);
}

export function Control({ pool, reload }: PoolProps): JSX.Element {
	const form = useRef<HTMLFormElement>(null);
	const [result, setResult] = useState<{ said?: string; problem?: Problem; isBusy?: boolean }>({});
	const status = useLoaded(() => act("status"), [pool]),
		log = useLoaded(() => act("log"), [pool]);
	const events = useLoaded(() => act("events"), []);

	async function run(action: string): Promise<void> {
		const data = new FormData(form.current ?? undefined);
		if (
			result.isBusy ||
			(action === "reset" && !confirm("Delete the samples of the current session?"))
		)
			return;
		setResult({ isBusy: true });
		try {
			const settings = { start: settingsOf(data), save: [["save", String(data.get("save"))]] }[
				action
			];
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
					<div class="fields">
						{Object.entries(TEXT_SETTINGS).map(([name, label]) => (
							<label>
								{label} <input name={name} />
							</label>
						))}
						{Object.entries(SWITCHES).map(([name, label]) => (
							<label>
								{label} <input type="checkbox" name={name} />
							</label>
						))}
					</div>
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
