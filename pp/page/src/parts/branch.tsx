// A node of a tree, whose children are made only once it is open.
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";

const PAGE = 50;

interface BranchProps {
	label: ComponentChildren;
	isOpen?: boolean;
	/** Without this it is a leaf. */
	children?: () => ComponentChildren;
}

export function Branch({ label, isOpen = false, children }: BranchProps): JSX.Element {
	const [open, setOpen] = useState(isOpen);
	if (!children) return <div class="leaf">{label}</div>;
	return (
		<details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
			<summary>{label}</summary>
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
