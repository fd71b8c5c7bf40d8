// Call trees, and the callers and callees of one function.
import type { Count, Run, Sample } from "./run";

export interface CallNode extends Count {
	name: string;
	image: string;
	isKernel: boolean;
	self: Count;
	/** The weight that another run has here, in a comparison. */
	baseline: number;
	children: Map<number, CallNode>;
}

function newNode(name: string, image = "", isKernel = false): CallNode {
	const self = { samples: 0, weight: 0 };
	return { name, image, isKernel, samples: 0, weight: 0, self, baseline: 0, children: new Map() };
}

export function add(sum: Count, count: Count): void {
	sum.samples += count.samples;
	sum.weight += count.weight;
}

export function childrenOf(node: CallNode): CallNode[] {
	return [...node.children.values()].sort((a, b) => b.weight - a.weight);
}

/** The name of a function that survives a rebuild. */
export function matchName(run: Run, index: number): string {
	const { match } = run.document.functions;
	return match[index] < 0 ? run.functionName(index) : run.text(match[index]);
}

export class CallTree {
	readonly root = newNode("all");
	private readonly numbers = new Map<string, number>();

	constructor(
		private readonly isInverted: boolean,
		private readonly isCompared = false,
	) {}

	add(run: Run, samples: Sample[], isBaseline = false): this {
		const numbers = run.document.functions.name.map((_, index) => this.number(run, index));
		for (const sample of samples) {
			const stack = run.stack(sample.frame);
			let node = this.root;
			for (let left = stack.length; ; left--) {
				if (isBaseline) node.baseline += sample.weight;
				else add(node, sample);
				if (!left) break;
				const index = stack[this.isInverted ? stack.length - left : left - 1];
				node = node.children.get(numbers[index]) ?? this.grow(node, numbers[index], run, index);
			}
			if (!isBaseline) add(node.self, sample);
		}
		return this;
	}

	private number(run: Run, index: number): number {
		const name = this.isCompared
			? matchName(run, index)
			: `${run.functionName(index)}\n${run.imageName(index)}`;
		const number = this.numbers.get(name) ?? this.numbers.size;
		this.numbers.set(name, number);
		return number;
	}

	private grow(parent: CallNode, number: number, run: Run, index: number): CallNode {
		const isKernel = !!run.document.functions.kernel[index];
		const node = newNode(run.functionName(index), run.imageName(index), isKernel);
		parent.children.set(number, node);
		return node;
	}
}

export interface Neighbours {
	total: Count;
	self: Count;
	callers: Map<string, Count>;
	callees: Map<string, Count>;
}

function addTo(counts: Map<string, Count>, names: Set<string>, sample: Sample): void {
	for (const name of names) {
		const count = counts.get(name) ?? { samples: 0, weight: 0 };
		add(count, sample);
		counts.set(name, count);
	}
}

/** A sample counts once for each neighbour, however often recursion repeats the call. */
export function neighbours(run: Run, samples: Sample[], name: string): Neighbours {
	const result: Neighbours = {
		total: { samples: 0, weight: 0 },
		self: { samples: 0, weight: 0 },
		callers: new Map(),
		callees: new Map(),
	};
	for (const sample of samples) {
		const stack = run.stack(sample.frame).map((index) => run.functionName(index));
		if (!stack.includes(name)) continue;
		add(result.total, sample);
		if (stack[0] === name) add(result.self, sample);
		addTo(result.callers, new Set(stack.filter((_, i) => stack[i - 1] === name)), sample);
		addTo(result.callees, new Set(stack.filter((_, i) => stack[i + 1] === name)), sample);
	}
	return result;
}
