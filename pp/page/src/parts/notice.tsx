// What the page says in place of a view, or beside it.
import type { ComponentChildren, JSX } from "preact";
import type { Problem } from "../format";
import type { Loading } from "../load";
import type { Filter } from "../run";
import { isFiltered } from "../view";

/** Sentences in which backquotes mark what to type. */
export function Prose({ text }: { text: string }): JSX.Element {
	return <>{text.split("`").map((part, i) => (i % 2 ? <code>{part}</code> : part))}</>;
}

export const sentence = (text: string): string =>
	`${text.charAt(0).toUpperCase()}${text.slice(1).replace(/\.$/, "")}.`;

export function Notice({ text, remedy }: Problem): JSX.Element {
	return (
		<p class="notice" role="status">
			<strong>{sentence(text)}</strong> <Prose text={remedy} />
		</p>
	);
}

export function Warnings({ of }: { of: string[] }): JSX.Element {
	return (
		<>
			{of.map((text) => (
				<p class="notice warning">
					<Prose text={text} />
				</p>
			))}
		</>
	);
}

/** For the heading of what no filter narrows. */
export function Unfiltered({ filter }: { filter: Filter }): JSX.Element {
	if (!isFiltered(filter)) return <></>;
	return <small class="caveat">Of the whole run: the filters above do not apply</small>;
}

export function Loaded<T>({
	of,
	children,
}: {
	of: Loading<T>;
	children: (value: T) => ComponentChildren;
}): JSX.Element {
	if (of.problem) return <Notice text={of.problem.text} remedy={of.problem.remedy} />;
	return of.value === undefined ? <p aria-busy="true">Loading…</p> : <>{children(of.value)}</>;
}

export const NO_STACKS = (
	<Notice
		text="this profile has no stacks"
		remedy="Record with `operf -g` or `opctl --callgraph=DEPTH`."
	/>
);
