// Everything that the user has chosen lives in the URL's fragment, so a link shows the same.
import { useEffect, useState } from "preact/hooks";

export type Changes = Record<string, string | number | undefined>;

export const current = () => new URLSearchParams(location.hash.slice(1));

/** The fragment of the present state with `changes`, of which an undefined one is removed. */
export function link(changes: Changes): string {
	const state = current();
	for (const [name, value] of Object.entries(changes)) {
		if (value === undefined || value === "") state.delete(name);
		else state.set(name, String(value));
	}
	return `#${state}`;
}

export function go(changes: Changes): void {
	location.hash = link(changes);
}

/** Like go(), but with no new step in the history: for typing. */
export function amend(changes: Changes): void {
	location.replace(link(changes));
}

export function useUrlState(): URLSearchParams {
	const [state, setState] = useState(current);
	useEffect(() => {
		const update = () => setState(current());
		addEventListener("hashchange", update);
		update();
		return () => removeEventListener("hashchange", update);
	}, []);
	return state;
}

/** A short word that stands for `text` in the URL. It never begins with a digit. */
export function keyOf(text: string): string {
	let hash = 0;
	for (let i = 0; i < text.length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) >>> 0;
	return `k${hash.toString(36)}`;
}
