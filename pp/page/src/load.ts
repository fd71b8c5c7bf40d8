// Documents come from the file itself, or from the server that sent the page.
import { useEffect, useState } from "preact/hooks";
import type { IndexDocument, Problem, RunDocument } from "./format";
import { Run } from "./run";

export class Failure extends Error implements Problem {
	constructor(
		readonly text: string,
		readonly remedy: string,
		/** The server or its remote machine did not answer, so nothing was learnt. */
		readonly isUnreachable = false,
	) {
		super(text);
	}
}

const embedded = () => document.querySelectorAll('script[type="application/zlib"]');

async function inflate<T>(bytes: Blob): Promise<T> {
	return new Response(bytes.stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const BAD_GATEWAY = 502;
/** Is told of each Failure that isUnreachable, as the detail of an event "lost". */
export const connection = new EventTarget();

function unreachable(text: string, remedy: string): Failure {
	const failure = new Failure(text, remedy, true);
	connection.dispatchEvent(new CustomEvent("lost", { detail: failure }));
	return failure;
}

export const isUnreachable = (error: unknown): boolean =>
	error instanceof Failure && error.isUnreachable;

async function ask(path: string, method: string): Promise<Response> {
	const response = await fetch(path, { method }).catch(() => {
		throw unreachable("opview does not answer", "Start `opview --serve` again.");
	});
	if (response.ok) return response;
	const [text, remedy] = (await response.text()).split("\n");
	throw response.status === BAD_GATEWAY ? unreachable(text, remedy) : new Failure(text, remedy);
}

async function read<T>(position: number, path: string): Promise<T> {
	if (!embedded().length) return inflate(await (await ask(path, "GET")).blob());
	const text = atob(embedded()[position].textContent);
	const bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
	return inflate(new Blob([bytes]));
}

/** The runs that the page can show. Each is read once: to try again, open another. */
export class Pool {
	private readonly known = new Map<string, Promise<Run>>();
	readonly openedAt = new Date();

	constructor(readonly index: IndexDocument) {}

	static async open(): Promise<Pool> {
		return new Pool(await read(0, "index"));
	}

	/** A brief run has only the samples of each function. */
	run(name: string, isBrief = false): Promise<Run> {
		const query = new URLSearchParams({ name });
		if (isBrief && this.index.is_live) query.set("brief", "1");
		const run = this.known.get(String(query)) ?? this.read(name, query);
		this.known.set(String(query), run);
		return run;
	}

	/** The first of `names` that has samples. */
	async firstReadable(names: string[]): Promise<Run> {
		for (const name of names) {
			try {
				return await this.run(name);
			} catch (error) {
				if (isUnreachable(error)) throw error;
			}
		}
		return this.run(names[0]);
	}

	private async read(name: string, query: URLSearchParams): Promise<Run> {
		const position = this.index.runs.indexOf(name);
		if (position < 0) throw new Failure(`there is no run ${name}`, "Choose another above.");
		const document = await read<RunDocument>(position + 1, `run?${query}`);
		if (document.problem) throw new Failure(document.problem.text, document.problem.remedy);
		return new Run(name, document);
	}
}

/** Has the server run one of pp/opview/control.c's actions, and gives what that printed. */
export async function act(action: string, settings: string[][] = []): Promise<string> {
	return (await ask(`do/${action}?${new URLSearchParams(settings)}`, "POST")).text();
}

export function asProblem(error: unknown): Problem {
	return error instanceof Failure ? error : { text: String(error), remedy: "Reload the page." };
}

export interface Loading<T> {
	value?: T;
	problem?: Problem;
}

/** Empty while `load` works, which it does again when one of `inputs` changes. */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]): Loading<T> {
	const [result, setResult] = useState<Loading<T> & { inputs?: unknown[] }>({});
	useEffect(() => {
		let isWanted = true;
		const settle = (outcome: Loading<T>) => {
			if (isWanted) setResult({ ...outcome, inputs });
		};
		load().then(
			(value) => settle({ value }),
			(error: unknown) => settle({ problem: asProblem(error) }),
		);
		return () => {
			isWanted = false;
		};
	}, inputs);
	return result.inputs?.every((input, i) => input === inputs[i]) ? result : {};
}
