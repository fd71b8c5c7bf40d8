// A flame graph. The arrow keys move among its boxes, and Enter zooms.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type CallNode, childrenOf } from "../calls";
import type { EventFacts } from "../format";
import { go } from "../state";
import { amount, baseName, samplesText, share } from "../view";
import { matcher } from "./inputs";

const ROW_PX = 19;
/** Narrower boxes, as a share of the width, are left to a zoom. */
const NARROWEST = 0.002;

interface Box {
	node: CallNode;
	parent?: Box;
	/** Among its parent's children. */
	place: number;
	depth: number;
	left: number;
	width: number;
}

function layOut(root: CallNode, zoom: number[]): Box[] {
	const boxes: Box[] = [{ node: root, place: 0, depth: 0, left: 0, width: 1 }];
	for (const parent of boxes) {
		const children = childrenOf(parent.node);
		const chosen = children[zoom[parent.depth]] as CallNode | undefined;
		let left = parent.left;
		children.forEach((node, place) => {
			const width = chosen
				? Number(node === chosen)
				: (parent.width * node.weight) / parent.node.weight;
			if (width >= NARROWEST)
				boxes.push({ node, parent, place, depth: parent.depth + 1, left, width });
			left += width;
		});
	}
	return boxes;
}

function pathOf(box: Box): string {
	const places = [];
	for (; box.parent; box = box.parent) places.push(box.place);
	return places.reverse().join(".");
}

/** The weight of the stacks that have a matching function. */
function matchedWeight(root: CallNode, matches: (name: string) => boolean): number {
	let weight = 0;
	const pending = [...root.children.values()];
	for (const node of pending) {
		if (matches(node.name)) weight += node.weight;
		else node.children.forEach((child) => pending.push(child));
	}
	return weight;
}

const growth = (node: CallNode) =>
	(node.weight - node.baseline) / Math.max(node.weight, node.baseline);

function colour(node: CallNode, isCompared: boolean): string {
	if (isCompared) {
		const side = growth(node) > 0 ? "--grew" : "--shrank";
		return `color-mix(in srgb, var(${side}) ${Math.abs(100 * growth(node))}%, var(--plain))`;
	}
	if (!node.image) return "var(--plain)";
	let hash = 0;
	for (const letter of node.name) hash = (hash * 31 + letter.charCodeAt(0)) % 997;
	return `color-mix(in srgb, var(${node.isKernel ? "--shrank" : "--grew"}) ${45 + (hash % 50)}%, var(--plain))`;
}

function neighbour(boxes: Box[], box: Box, key: string): Box | undefined {
	if (key === "ArrowUp") return box.parent;
	if (key === "ArrowDown") return boxes.find((other) => other.parent === box);
	const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
	const next = step ? (boxes[boxes.indexOf(box) + step] as Box | undefined) : undefined;
	return next?.depth === box.depth ? next : undefined;
}

interface FlameProps {
	root: CallNode;
	event: EventFacts;
	state: URLSearchParams;
	isCompared?: boolean;
}

export function Flame({ root, event, state, isCompared = false }: FlameProps): JSX.Element {
	const boxes = layOut(root, state.get("zoom")?.split(".").map(Number) ?? []);
	const matches = state.has("q") ? matcher(state) : undefined;

	function describe(node: CallNode): string {
		const before = isCompared ? `; before: ${amount(node.baseline, event)}` : "";
		return (
			`${node.name}${node.image && ` in ${baseName(node.image)}`}: ${samplesText(node)}, ` +
			`${share(node, root).toFixed(2)}%, ${amount(node.weight, event)}${before}`
		);
	}

	function move(press: JSX.TargetedKeyboardEvent<HTMLElement>, box: Box): void {
		const next = neighbour(boxes, box, press.key);
		if (!next) return;
		press.preventDefault();
		(press.currentTarget.parentElement?.children[boxes.indexOf(next)] as HTMLElement).focus();
	}

	return (
		<>
			{matches && (
				<p role="status">
					Matches: {((100 * matchedWeight(root, matches)) / root.weight).toFixed(2)}%
				</p>
			)}
			<Pointed>
				<div
					class="flame"
					role="group"
					aria-label="Flame graph"
					style={{ height: (boxes[boxes.length - 1].depth + 1) * ROW_PX }}
				>
					{boxes.map((box) => (
						<button
							key={pathOf(box)}
							tabIndex={box.parent ? -1 : 0}
							class={matches && (matches(box.node.name) ? "match" : "dim")}
							title={describe(box.node)}
							onClick={() => go({ zoom: pathOf(box) })}
							onKeyDown={(press) => move(press, box)}
							style={{
								top: box.depth * ROW_PX,
								left: `${100 * box.left}%`,
								width: `${100 * box.width}%`,
								background: colour(box.node, isCompared),
							}}
						>
							{box.width > 0.015 && box.node.name}
						</button>
					))}
				</div>
			</Pointed>
		</>
	);
}

/** Repeats the title of the box that has the pointer or the focus. */
function Pointed({ children }: { children: JSX.Element }): JSX.Element {
	const [title, setTitle] = useState("Click a box to zoom. The arrow keys move among them.");
	const point = ({ target }: Event) => setTitle((target as HTMLElement).title || title);
	return (
		<div onMouseOver={point} onFocusIn={point}>
			<p class="pointed">{title}</p>
			{children}
		</div>
	);
}
