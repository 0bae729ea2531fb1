// A device's peaks, as measured. docs/formats.md gives the rules.

import { groups } from "page/lists.js";

// Smaller cases fit in a cache, or end before the device is busy.
const LEAST_BYTES = 2 ** 28;
const LEAST_FLOPS = 2 ** 32;
// Flops to a byte, below which a case is about moving memory.
const LOW_INTENSITY = 8;

export const isIntense = (point) => point.flops > LOW_INTENSITY * point.bytes;

// A rate is worked out from a printed time, so it carries that rounding.
const reaches = (work, least) => work >= 0.999 * least;

/** Without a yardstick among them, the fastest case might be any distance below the peak. */
function fastest(points, rate, yardstick) {
  if (!points.some((point) => yardstick.test(point.op))) return undefined;
  return points.reduce((best, point) => (point[rate] > best[rate] ? point : best));
}

/** By device: the points that set its `bandwidth`, and its `compute` for each type. */
export function findPeaks(points) {
  const peaks = new Map();
  for (const measured of groups(points, (point) => point.machine)) {
    const streaming = measured.filter((point) => reaches(point.bytes, LEAST_BYTES) && !point.hot);
    const busy = measured.filter((point) => reaches(point.flops, LEAST_FLOPS) && point.type);
    const compute = groups(busy, (point) => point.type)
      .map((ofType) => fastest(ofType, "tflops", /^(blas_)?gemm(_ex|_universal)?$/))
      .filter(Boolean);
    peaks.set(measured[0].machine, {
      bandwidth: fastest(streaming, "gbps", /^(copy_bytes|(blas_)?copy)$/),
      compute: new Map(compute.map((point) => [point.type, point])),
    });
  }
  return peaks;
}

/** The point's rate over the roof above it, and which roof that is. */
export function shareOfPeak(point, peaks) {
  const { bandwidth, compute } = peaks.get(point.machine);
  // A share of one roof would mislead where the other, unmeasured, may be lower.
  if ((point.gbps && !bandwidth) || (isIntense(point) && !compute.has(point.type))) return {};
  const ofBandwidth = point.gbps / bandwidth?.gbps || 0;
  const ofCompute = point.tflops / compute.get(point.type)?.tflops || 0;
  if (ofCompute > ofBandwidth) return { share: ofCompute, roof: point.type };
  return ofBandwidth > 0 ? { share: ofBandwidth, roof: "memory" } : {};
}
