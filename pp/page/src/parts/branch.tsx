// A node of a tree, whose children are made only once it is open.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { amend, current } from "../state";

const PAGE = 50;

interface BranchProps {
	/** From keyOf(). The URL lists those that the user has opened or closed, so Back finds them so. */
	id: string;
	label: ComponentChildren;
	isOpen?: boolean;
	/** Without this it is a leaf. */
	children?: () => ComponentChildren;
}

export function Branch({ id, label, isOpen = false, children }: BranchProps): JSX.Element {
	if (!children) return <div class="leaf">{label}</div>;
	const toggled = new Set(current().get("open")?.split("."));
	const open = toggled.has(id) !== isOpen;

	function toggle(click: MouseEvent): void {
		if ((click.target as Element).closest("a")) return;
		click.preventDefault();
		if (toggled.has(id)) toggled.delete(id);
		else toggled.add(id);
		amend({ open: [...toggled].join(".") });
	}

	return (
		<details open={open}>
			<summary onClick={toggle}>{label}</summary>
			{open && children()}
		</details>
	);
}

export function Branches<Item>({
	of,
	children,
}: {
	of: Item[];
	children: (item: Item, index: number) => JSX.Element;
}): JSX.Element {
	const [shown, setShown] = useState(PAGE);
	return (
		<>
			{of.slice(0, shown).map(children)}
			{of.length > shown && (
				<button class="leaf" onClick={() => setShown(shown * 4)}>
					{of.length - shown} more
				</button>
			)}
		</>
	);
}
