// Call trees, and the callers and callees of one function.
import { STARTUP_MAIN, STARTUP_SYSTEM } from "./format";
import { add, type Count, countOf, nothing, type Run, type Sample } from "./run";

/** A callee with this much of its caller is on all stacks, but for those of loading and exit. */
const SHARED = 0.9;
const LEAST_FOLDED = 2;
/** Of all samples. A stray stack, such as one of the loader's, shares its frames with none. */
const LEAST_SHARE = 0.01;

export interface CallNode extends Count {
	/** The same in any run, and under any filter. */
	identity: string;
	name: string;
	/** The function; none in the root, and for frames that are folded. */
	of?: { run: Run; index: number };
	/** The frames that are folded into it, outermost first. They keep their children. */
	standsFor?: CallNode[];
	self: Count;
	/** In a comparison, the other run's weight here and in the node itself. */
	baseline: number;
	baselineSelf: number;
	/** Its weight, and room for what only the baseline has. */
	size: number;
	children: Map<string, CallNode>;
}

function newNode(identity: string, name: string, of?: CallNode["of"]): CallNode {
	const empty = { self: nothing(), baseline: 0, baselineSelf: 0, size: 0 };
	return { identity, name, of, ...nothing(), ...empty, children: new Map() };
}

export function childrenOf(node: CallNode): CallNode[] {
	return [...node.children.values()].sort((a, b) => b.size - a.size);
}

/** The name of a function that survives a rebuild. */
export function matchName(run: Run, index: number): string {
	const { match } = run.document.functions;
	return match[index] < 0 ? run.functionName(index) : run.text(match[index]);
}

const startupOf = ({ of }: CallNode) => of?.run.document.functions.startup[of.index];

/** From `first`, those that lead to the program's main function, or else to a thread's own. */
function startupFrames(first: CallNode): CallNode[] {
	// What is under [cut] must stay under that name.
	if (first.name === "[cut]") return [];
	const chain = [first];
	for (let node = first; node.children.size; chain.push(node)) {
		const [next] = childrenOf(node);
		if (next.size < SHARED * node.size) break;
		node = next;
	}
	const main = chain.findLastIndex((node) => startupOf(node) === STARTUP_MAIN);
	const own = chain.findIndex((node) => startupOf(node) !== STARTUP_SYSTEM);
	if (own >= 0) return chain.slice(0, Math.max(main, own));
	// Threads of several functions part ways just after the last.
	const callees = childrenOf(chain[chain.length - 1]);
	return callees.some((node) => startupOf(node) !== STARTUP_SYSTEM) ? chain : chain.slice(0, -1);
}

/** One node for the chain `frames`, with all their other children. */
function fold(frames: CallNode[]): CallNode {
	const folded = {
		...frames[0],
		name: `${frames.length} start-up frames`,
		of: undefined,
		standsFor: frames,
		self: nothing(),
		children: new Map<string, CallNode>(),
	};
	frames.forEach((frame, depth) => {
		add(folded.self, frame.self);
		for (const [identity, child] of frame.children)
			if (child !== frames[depth + 1]) folded.children.set(`${depth} ${identity}`, child);
	});
	return folded;
}

export interface TreeShape {
	isInverted?: boolean;
	isFolded?: boolean;
	/** Functions are matched across builds. */
	isCompared?: boolean;
	/** It has only the sampled functions. */
	isFlat?: boolean;
}

export class CallTree {
	private readonly root = newNode("", "all");
	/** Each is after its parent. */
	private readonly nodes = [this.root];

	constructor(private readonly shape: TreeShape) {}

	add(run: Run, samples: Sample[], isBaseline = false): this {
		const identities = run.document.functions.name.map((_, index) => this.identity(run, index));
		for (const sample of samples) {
			const stack = this.shape.isFlat ? [run.symbol(sample.frame)] : run.stack(sample.frame);
			let node = this.root;
			for (let left = stack.length; ; left--) {
				if (isBaseline) node.baseline += sample.weight;
				else add(node, sample);
				if (!left) break;
				const index = stack[this.shape.isInverted ? stack.length - left : left - 1];
				node =
					node.children.get(identities[index]) ?? this.grow(node, identities[index], run, index);
			}
			if (isBaseline) node.baselineSelf += sample.weight;
			else add(node.self, sample);
		}
		return this;
	}

	/** Gives the root. */
	finish(): CallNode {
		for (const node of this.nodes.toReversed()) {
			node.size = Math.max(node.self.weight, node.baselineSelf);
			for (const child of node.children.values()) node.size += child.size;
		}
		if (!this.shape.isFolded || this.shape.isInverted) return this.root;
		for (const [identity, first] of this.root.children) {
			if (first.size < LEAST_SHARE * this.root.size) continue;
			const frames = startupFrames(first);
			if (frames.length >= LEAST_FOLDED) this.root.children.set(identity, fold(frames));
		}
		return this.root;
	}

	private identity(run: Run, index: number): string {
		if (this.shape.isCompared) return matchName(run, index);
		const isInlined = run.document.functions.inlined[index];
		return `${run.functionName(index)}\n${run.imageName(index)}\n${isInlined}`;
	}

	private grow(parent: CallNode, identity: string, run: Run, index: number): CallNode {
		const node = newNode(identity, run.functionName(index), { run, index });
		parent.children.set(identity, node);
		this.nodes.push(node);
		return node;
	}
}

export interface Neighbours {
	total: Count;
	self: Count;
	/** By function. */
	callers: Map<number, Count>;
	callees: Map<number, Count>;
}

/** A sample counts once for each neighbour, however often recursion repeats the call. */
export function neighbours(run: Run, samples: Sample[], index: number): Neighbours {
	const result: Neighbours = {
		total: nothing(),
		self: nothing(),
		callers: new Map(),
		callees: new Map(),
	};
	for (const sample of samples) {
		const stack = run.stack(sample.frame);
		if (!stack.includes(index)) continue;
		add(result.total, sample);
		if (stack[0] === index) add(result.self, sample);
		for (const caller of new Set(stack.filter((_, i) => stack[i - 1] === index)))
			add(countOf(result.callers, caller), sample);
		for (const callee of new Set(stack.filter((_, i) => stack[i + 1] === index)))
			add(countOf(result.callees, callee), sample);
	}
	return result;
}
