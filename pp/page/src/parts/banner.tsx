// What every tab must say under --serve: that the link is down, or that a recording is under way.
import type { JSX } from "preact";
import type { Pool } from "../load";
import { actionTitle, type Outage, type Profiler } from "../profiler";
import { Prose, sentence } from "./notice";

function lastKnown({ status }: Profiler, { failed }: Outage): string {
	const action = failed ? `${actionTitle(failed.action)} failed, and may not have arrived. ` : "";
	if (!status) return `${action}The profiler's state is not known.`;
	const state = status.isRunning ? "running, and it goes on without this page" : "not running";
	return `${action}At ${status.at.toLocaleTimeString()} the profiler was ${state}.`;
}

export function Banner({ pool, profiler }: { pool?: Pool; profiler: Profiler }): JSX.Element {
	const { outage, status } = profiler;
	if (outage) {
		return (
			<p class="notice alarm" role="alert">
				<strong>{sentence(outage.problem.text)}</strong> {lastKnown(profiler, outage)}{" "}
				<Prose text={outage.problem.remedy} />{" "}
				<button onClick={profiler.retry}>
					{outage.failed ? `Try ${actionTitle(outage.failed.action)} again` : "Try again"}
				</button>
			</p>
		);
	}
	if (!pool || !status?.isRunning) return <></>;
	return (
		<p class="notice">
			<strong>The profiler is running.</strong> The views show the samples up to{" "}
			{pool.openedAt.toLocaleTimeString()}.{" "}
			<button onClick={() => profiler.request({ action: "refresh", settings: [] })}>
				Load the rest
			</button>
		</p>
	);
}
