import { useLayoutEffect, useRef } from "preact/hooks";
import UPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { chartOptions, type Marks } from "../../lib/chart";
import type { Curve } from "../../lib/curve";
import { plural } from "../../lib/format";
import { theme } from "../../state/theme";
import "./Chart.css";

interface Props {
  name: string;
  curve: Curve;
  incidentStep: number | null;
  /** Told the position in the curve of the point under the pointer. It must not change between renders. */
  onPoint(index: number | null): void;
}

export function Chart({ name, curve, incidentStep, onPoint }: Props) {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot | null>(null);
  const marks = useRef<Marks>({ incidentStep, curve });

  useLayoutEffect(() => {
    const element = frame.current;
    if (element === null) return undefined;
    const size = () => ({ width: element.clientWidth, height: element.clientHeight });
    const chart = new UPlot({ ...size(), ...chartOptions(() => marks.current, onPoint) }, [[], []], element);
    plot.current = chart;
    const observer = new ResizeObserver(() => chart.setSize(size()));
    observer.observe(element);
    const stopRecolouring = theme.subscribe(() => queueMicrotask(() => chart.redraw()));
    return () => {
      stopRecolouring();
      observer.disconnect();
      chart.destroy();
    };
  }, [onPoint]);

  useLayoutEffect(() => {
    marks.current = { incidentStep, curve };
    plot.current?.setData([curve.steps, curve.values]);
  }, [curve, incidentStep]);

  const incident = incidentStep === null ? "" : `, with an incident at step ${incidentStep}`;
  const rewinds = curve.abandoned.length === 0 ? "" : `, after ${plural(curve.abandoned.length, "rewind")}`;
  const description = `${name} over ${plural((curve.steps.at(-1) ?? 0) + 1, "step")}${rewinds}${incident}`;
  return <div ref={frame} class="chart" role="img" aria-label={description} />;
}
