// A flame graph. The arrow keys move among its boxes, and Enter zooms.
import { sort } from "d3-array";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type CallNode, childrenOf } from "../calls";
import type { EventFacts } from "../format";
import { functionLink, shortName } from "../functions";
import type { Run } from "../run";
import { go, keyOf, link } from "../state";
import { amount, baseName, samplesText, share } from "../view";
import { matcher, shapeOf } from "./inputs";

const ROW_PX = 19;
/** Narrower boxes, as a share of the width, are left to a zoom. */
const NARROWEST = 0.002;
const KINDS = {
	program: "the program",
	language: "Python, Java or JIT",
	library: "libraries",
	kernel: "kernel",
};

interface Box {
	node: CallNode;
	parent?: Box;
	isZoomed: boolean;
	depth: number;
	left: number;
	width: number;
}

/** A step names a function. In older links it is a number: a place among its siblings, by weight. */
function childAt(children: CallNode[], step?: string): CallNode | undefined {
	if (!step) return undefined;
	if (/^\d+$/.test(step)) return sort(children, ({ weight }) => -weight)[Number(step)];
	return children.find(({ identity }) => keyOf(identity) === step);
}

function layOut(root: CallNode, zoom: string[]): Box[] {
	const boxes: Box[] = [{ node: root, isZoomed: true, depth: 0, left: 0, width: 1 }];
	for (const parent of boxes) {
		const children = childrenOf(parent.node);
		const chosen = parent.isZoomed ? childAt(children, zoom.at(parent.depth)) : undefined;
		let left = parent.left;
		for (const node of chosen ? [chosen] : children) {
			const width = chosen ? 1 : (parent.width * node.size) / parent.node.size;
			if (width >= NARROWEST)
				boxes.push({ node, parent, isZoomed: !!chosen, depth: parent.depth + 1, left, width });
			left += width;
		}
	}
	return boxes;
}

function pathOf(box: Box): string {
	const steps = [];
	for (; box.parent; box = box.parent) steps.push(keyOf(box.node.identity));
	return steps.reverse().join(".");
}

function isMatch(node: CallNode, matches: (name: string) => boolean): boolean {
	return (node.standsFor ?? [node]).some(({ name }) => matches(name));
}

/** The weight of the stacks that have a matching function. */
function matchedWeight(root: CallNode, matches: (name: string) => boolean): number {
	let weight = 0;
	const pending = [...root.children.values()].map((node) => node.standsFor?.[0] ?? node);
	for (const node of pending) {
		if (node.of && matches(node.name)) weight += node.weight;
		else node.children.forEach((child) => pending.push(child));
	}
	return weight;
}

function kindOf(run: Run, index: number): keyof typeof KINDS {
	const { kernel, only_lines: onlyLines, image } = run.document.functions;
	if (kernel[index]) return "kernel";
	if (onlyLines[index] || run.imageName(index) === "[jit]") return "language";
	return run.executables.has(image[index]) ? "program" : "library";
}

function colourOfChange({ weight, baseline }: CallNode): string {
	const growth = (weight - baseline) / Math.max(weight, baseline);
	return `color-mix(in srgb, var(${growth > 0 ? "--grew" : "--shrank"}) ${Math.abs(100 * growth)}%, var(--plain))`;
}

/** Each image has a shade of its kind's colour. */
function colourOfImage({ of }: CallNode): string {
	if (!of) return "var(--plain)";
	const shade = parseInt(keyOf(of.run.imageName(of.index)), 36) % 41;
	return `color-mix(in srgb, var(--${kindOf(of.run, of.index)}) ${55 + shade}%, var(--plain))`;
}

function Legend({ boxes }: { boxes: Box[] }): JSX.Element {
	const present = new Set<string | undefined>(
		boxes.map(({ node: { of } }) => of && kindOf(of.run, of.index)),
	);
	const kinds = Object.entries(KINDS).filter(([kind]) => present.has(kind));
	return (
		<span>
			{kinds.map(([kind, title]) => (
				<span class="legend">
					<i class="key" style={{ background: `var(--${kind})` }} /> {title}
				</span>
			))}
		</span>
	);
}

function neighbour(boxes: Box[], box: Box, key: string): Box | undefined {
	if (key === "ArrowUp") return box.parent;
	if (key === "ArrowDown") return boxes.find((other) => other.parent === box);
	const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
	const next = step ? (boxes[boxes.indexOf(box) + step] as Box | undefined) : undefined;
	return next?.depth === box.depth ? next : undefined;
}

function Zoomed({ node: { name, of } }: { node: CallNode }): JSX.Element {
	if (!of) return <span class="hint">Click a box to zoom, and to reach its code and callers.</span>;
	return (
		<span class="zoomed">
			<strong class="name" title={name}>
				{shortName(name)}
			</strong>
			<a href={functionLink(of.run, of.index, "code")}>Its code</a>
			<a href={functionLink(of.run, of.index, "callers")}>Its callers</a>
			<a href={link({ zoom: undefined })}>Zoom out</a>
		</span>
	);
}

interface FlameProps {
	root: CallNode;
	event: EventFacts;
	state: URLSearchParams;
	isCompared?: boolean;
}

export function Flame({ root, event, state, isCompared = false }: FlameProps): JSX.Element {
	const boxes = layOut(root, state.get("zoom")?.split(".") ?? []);
	const matches = state.has("q") ? matcher(state) : undefined;
	const colour = isCompared ? colourOfChange : colourOfImage;

	function describe(node: CallNode): string {
		const image = node.of ? ` in ${baseName(node.of.run.imageName(node.of.index))}` : "";
		const before = isCompared
			? `; before, at this run's scale: ${amount(node.baseline, event)}`
			: "";
		return `${node.name}${image}: ${samplesText(node)}, ${share(node, root).toFixed(2)}%, ${amount(node.weight, event)}${before}`;
	}

	function move(press: JSX.TargetedKeyboardEvent<HTMLElement>, box: Box): void {
		const next = neighbour(boxes, box, press.key);
		if (!next) return;
		press.preventDefault();
		(press.currentTarget.parentElement?.children[boxes.indexOf(next)] as HTMLElement).focus();
	}

	return (
		<>
			<div class="tools apart">
				<Zoomed node={boxes.findLast((box) => box.isZoomed)?.node ?? root} />
				{matches && (
					<span role="status">
						Matches: {((100 * matchedWeight(root, matches)) / root.weight).toFixed(2)}%
					</span>
				)}
				{!isCompared && <Legend boxes={boxes} />}
			</div>
			<Pointed>
				<div
					class="flame"
					role="group"
					aria-label="Flame graph"
					style={{ height: (boxes[boxes.length - 1].depth + 1) * ROW_PX }}
				>
					{boxes.map((box) => (
						<button
							key={box.node}
							tabIndex={box.parent ? -1 : 0}
							class={matches && (isMatch(box.node, matches) ? "match" : "dim")}
							title={describe(box.node)}
							onClick={() =>
								go({ zoom: pathOf(box), unfolded: shapeOf(state).isFolded ? undefined : 1 })
							}
							onKeyDown={(press) => move(press, box)}
							style={{
								top: box.depth * ROW_PX,
								left: `${100 * box.left}%`,
								width: `${100 * box.width}%`,
								background: colour(box.node),
							}}
						>
							{box.width > 0.015 && shortName(box.node.name)}
						</button>
					))}
				</div>
			</Pointed>
		</>
	);
}

/** Repeats the title of the box that has the pointer or the focus. */
function Pointed({ children }: { children: JSX.Element }): JSX.Element {
	const [title, setTitle] = useState("");
	const point = ({ target }: Event) => setTitle((target as HTMLElement).title || title);
	return (
		<div onMouseOver={point} onFocusIn={point}>
			<div class="boxes">{children}</div>
			<p class="pointed">{title}</p>
		</div>
	);
}
