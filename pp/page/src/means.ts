// Whether the means of repeated runs differ by more than noise, as libpp/query/compare.c has it.
import { mean, sum } from "d3-array";
import {
	type Change,
	type Comparison,
	normalTail,
	samplingError,
	type Side,
	unitOf,
} from "./change";
import { type Sample, total } from "./run";

/** The odds go to the total, to the rows evenly, and to the rows by their shares. */
const ODDS_PARTS = 3;
const ROUNDING = 1e-9;

export const comparesMeans = (now: Side, before: Side): boolean =>
	now.repeats.length + before.repeats.length > 2;

/** The chance that Student's t goes further from 0 than `t`. */
function studentTail(t: number, freedom: number): number {
	const isOdd = freedom % 2 === 1,
		angle = Math.atan(Math.abs(t) / Math.sqrt(freedom)),
		cosine = Math.cos(angle);
	let series = 0;
	for (let power = freedom % 2, term = isOdd ? cosine : 1; power + 2 <= freedom; power += 2) {
		series += term;
		term *= (cosine * cosine * (power + 1)) / (power + 2);
	}
	const within = Math.sin(angle) * series;
	return 1 - (isOdd ? (2 / Math.PI) * (angle + within) : within);
}

function weightsOf({ run, repeats }: Side, samples: Sample[]): number[] {
	const weights = new Map<string, number>();
	for (const sample of samples) {
		const number = run.value("run", sample);
		weights.set(number, (weights.get(number) ?? 0) + sample.weight);
	}
	return repeats.map(({ number }) => weights.get(String(number)) ?? 0);
}

const average = (values: number[]): number => mean(values) ?? 0;

function deviationOf(series: number[][]): number {
	const squares = sum(series, (values) => {
		const middle = average(values);
		return sum(values, (value) => (value - middle) ** 2);
	});
	return Math.sqrt(squares / (series.flat().length - 2));
}

function tookTurns({ now, before }: Comparison): boolean {
	const gaps = new Set(
		now.repeats.map(({ start }) => before.repeats.filter((old) => old.start < start).length),
	);
	return gaps.size > 1 && 2 * gaps.size >= Math.min(now.repeats.length, before.repeats.length);
}

/** Gives the test of one row, which has `samples` now and had `oldSamples`. */
export function meansTest(
	comparison: Comparison,
): (samples: Sample[], oldSamples: Sample[]) => Change {
	const { now, before, basis, rows } = comparison;
	const { false_alarm_odds: falseAlarmOdds, drift_deviations: deviations } = now.run.document;
	const sides = [now, before];
	const units = sides.map((side) =>
		weightsOf(side, side.samples).map((whole, i) => {
			if (basis === "shares") return 1 / Math.max(whole, 1);
			return side.event.scale / (basis === "rates" ? side.repeats[i].seconds : 1);
		}),
	);
	const seriesOf = (lists: Sample[][]) =>
		sides.map((side, n) => weightsOf(side, lists[n]).map((weight, i) => weight * units[n][i]));
	const wholes = seriesOf([now.samples, before.samples]);
	const canDrift = !tookTurns(comparison) && now.event.unit !== "bytes";
	const drift = canDrift ? (deviations * deviationOf(wholes)) / average(wholes.map(average)) : 0;

	return (samples, oldSamples) => {
		const series = seriesOf([samples, oldSamples]),
			[count, oldCount] = [samples, oldSamples].map(total);
		const old = average(series[1]),
			growth = average(series[0]) - old;
		const share = (count.weight + oldCount.weight) / (now.whole.weight + before.whole.weight);
		const odds = (1 / rows + share) / falseAlarmOdds / ODDS_PARTS;
		const between = deviationOf(series) * Math.sqrt(sum(series, ({ length }) => 1 / length));
		const sampling = now.event.waits ? 0 : samplingError(comparison, count, oldCount);
		const error = Math.max(between, sampling);
		return {
			impact: (100 * growth) / (unitOf(before, basis) * before.whole.weight),
			sigma: error > 0 ? growth / error : 0,
			isSignificant:
				Math.abs(growth) > Math.max(drift, ROUNDING) * old &&
				studentTail(growth / between, series.flat().length - 2) < odds &&
				(!sampling || normalTail(growth / sampling) < odds),
		};
	};
}
