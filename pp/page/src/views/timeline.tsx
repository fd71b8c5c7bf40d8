// The timeline, with its choice of lanes and of a range.
import type { JSX } from "preact";
import { Choice } from "../parts/inputs";
import { Notice } from "../parts/notice";
import { LANE_KEYS, laneKey, Strip } from "../parts/strip";
import { go } from "../state";
import type { ViewProps } from "../view";

function RangeInputs({ state }: { state: URLSearchParams }): JSX.Element {
	return (
		<>
			{["from", "to"].map((name) => (
				<label>
					{name}{" "}
					<input
						type="number"
						min={0}
						step="any"
						value={state.get(name) ?? ""}
						aria-label={name}
						onChange={(event) => go({ [name]: event.currentTarget.value })}
					/>{" "}
					s
				</label>
			))}
			<span class="hint">Drag to choose a range. It is made of whole time slices.</span>
		</>
	);
}

export function Timeline({ run, filter, state }: ViewProps): JSX.Element {
	if (!run.hasTimes && !run.document.ticks)
		return (
			<Notice
				text="this profile does not say when it was sampled"
				remedy="Record with `--time-slices=MS`."
			/>
		);
	return (
		<>
			<div class="tools">
				<Choice label="Lanes" name="lanes" value={laneKey(state)} options={LANE_KEYS} />
				{run.hasTimes && <RangeInputs state={state} />}
			</div>
			{!run.hasTimes && (
				<Notice
					text="this profile has no time slices"
					remedy="So only filters of threads, processes and ranks apply here. To see CPUs, and to choose a range, record with `--time-slices=MS`."
				/>
			)}
			<Strip run={run} filter={filter} state={state} />
		</>
	);
}
