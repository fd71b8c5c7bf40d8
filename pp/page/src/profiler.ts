// The profiler behind `opview --serve`: its state, the user's unsent settings, and the link to it.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Problem } from "./format";
import { act, asProblem, connection, type Failure, isUnreachable } from "./load";

const POLL_MS = 1500;

export interface Status {
	/** As `opctl --status` prints it. */
	text: string;
	isRunning: boolean;
	at: Date;
}

export interface Request {
	action: string;
	settings: string[][];
}

/** The link is down. */
export interface Outage {
	problem: Problem;
	/** What was being asked of the profiler then. It may or may not have arrived. */
	failed?: Request;
}

export interface Profiler {
	/** The last that was heard. */
	status?: Status;
	statusProblem?: Problem;
	outage?: Outage;
	/** Of the last request. */
	result: { said?: string; problem?: Problem; isBusy?: boolean };
	/** The form's fields that the user has changed, by name. They outlast a change of tab. */
	edits: Record<string, string | undefined>;
	edit: (name: string, value: string) => void;
	request: (request: Request) => void;
	retry: () => void;
}

export const actionTitle = (action: string): string =>
	action.charAt(0).toUpperCase() + action.slice(1);

/** `reload` reads the runs again. While `isWatched`, or the profiler runs, its status is kept fresh. */
export function useProfiler(isLive: boolean, isWatched: boolean, reload: () => void): Profiler {
	const [heard, setHeard] = useState<Pick<Profiler, "status" | "statusProblem">>({});
	const [outage, setOutage] = useState<Outage>();
	const [result, setResult] = useState<Profiler["result"]>({});
	const [edits, setEdits] = useState<Profiler["edits"]>({});
	const wasRunning = useRef(false);

	/** Returns whether a run has ended since the last answer. */
	async function askStatus(): Promise<boolean> {
		try {
			const text = await act("status");
			const isRunning = /^Daemon running/m.test(text),
				hasEnded = wasRunning.current && !isRunning;
			wasRunning.current = isRunning;
			setHeard({ status: { text, isRunning, at: new Date() } });
			return hasEnded;
		} catch (error) {
			if (!isUnreachable(error)) setHeard({ statusProblem: asProblem(error) });
			return false;
		}
	}

	async function send(request: Request): Promise<void> {
		setOutage(undefined);
		setResult({ isBusy: true });
		let outcome: Profiler["result"];
		try {
			outcome = { said: (await act(request.action, request.settings)) || "Done." };
		} catch (error) {
			if (isUnreachable(error)) {
				setResult({});
				setOutage({ problem: asProblem(error), failed: request });
				return;
			}
			outcome = { problem: asProblem(error) };
		}
		await askStatus();
		reload();
		setResult(outcome);
	}

	useEffect(() => {
		const lose = (event: Event) =>
			setOutage((known) => known ?? { problem: (event as CustomEvent<Failure>).detail });
		connection.addEventListener("lost", lose);
		if (isLive) void askStatus();
		return () => connection.removeEventListener("lost", lose);
	}, [isLive]);

	useEffect(() => {
		const wasAnswered = heard.status ?? heard.statusProblem;
		if (!wasAnswered || outage || result.isBusy || !(isWatched || wasRunning.current)) return;
		const timer = setTimeout(async () => {
			const hasEnded = await askStatus();
			if (hasEnded) reload();
		}, POLL_MS);
		return () => clearTimeout(timer);
	}, [heard, outage, result, isWatched]);

	return {
		...heard,
		outage,
		result,
		edits,
		edit: (name, value) => setEdits((known) => ({ ...known, [name]: value })),
		request(request) {
			if (!result.isBusy) void send(request);
		},
		retry() {
			if (outage?.failed) return void send(outage.failed);
			setOutage(undefined);
			void askStatus().then(reload);
		},
	};
}
