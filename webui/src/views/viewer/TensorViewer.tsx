import { useMemo } from "preact/hooks";
import type { Methods, Session } from "../../api/types";
import { Segmented } from "../../components/Segmented";
import { Empty, Failure, Loading } from "../../components/States";
import { formatShape } from "../../lib/format";
import { useActions } from "../../state/actions";
import { navigate, useParam } from "../../state/route";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { useStop } from "../../state/use-stop";
import { Comparison } from "./Comparison";
import { Downloads } from "./Downloads";
import { HeatmapMode } from "./HeatmapMode";
import { HistogramMode } from "./HistogramMode";
import { useHistogram } from "./hooks";
import { ImageMode } from "./ImageMode";
import { imageLayouts } from "./image-layout";
import { Jumps } from "./Jumps";
import { isFloat } from "./numbers";
import { parseIndex, planeOf } from "./plane";
import { Readout } from "./Readout";
import { SCALE_KINDS, scaleOf } from "./scale";
import type { Subject } from "./source";
import { Statistics, Title } from "./Title";
import type { Viewing } from "./viewing";
import "./Viewer.css";

type Described = Methods["tensor.get"]["result"];

/** One tensor of the stop on show. It fills its parent, and keeps all its state in the address. */
export function TensorViewer({ session, tensor }: { session: Session; tensor: string | { name: string } }) {
  const { client } = useServer();
  const name = typeof tensor === "string" ? tensor : tensor.name;
  const stop = useStop(session)?.id;
  const query = useQuery(stop === undefined ? null : JSON.stringify([session.id, stop, name]), async () => ({
    asked: `${session.id} ${name}`,
    described: await client.call("tensor.get", { id: session.id, stop, tensor: name }),
  }));
  // From one stop to the next the picture stays, so that the eye can see what changes.
  const shown = query.previous?.asked === `${session.id} ${name}` ? query.previous.described : undefined;
  return (
    <section class="viewer" aria-label="Tensor viewer" aria-busy={stop !== undefined && query.status === "loading"}>
      {stop === undefined ? (
        <Empty title="No values yet" icon="grid">
          A tensor can be read at a stop. Pause the job, and do a run.
        </Empty>
      ) : query.status === "error" ? (
        <Failure title={`${name} cannot be shown at stop ${stop}`} error={query.error} retry={query.retry} />
      ) : shown === undefined ? (
        <Loading what={name} />
      ) : (
        <Viewer key={name} session={session} described={shown} />
      )}
    </section>
  );
}

function Viewer({ session, described }: { session: Session; described: Described }) {
  const { stop, tensor } = described;
  const other = Number(useParam("against"));
  const against = Number.isSafeInteger(other) && other > 0 ? other : undefined;
  const subject = useMemo<Subject>(
    () => ({ id: session.id, stop, tensor: tensor.name, against }),
    [session.id, stop, tensor.name, against],
  );

  // Only the histogram knows the summary of a difference.
  const spread = useHistogram(against === undefined ? null : { ...subject, bins: 1 });
  const summary = against === undefined ? tensor.summary : spread.data?.summary;
  const chosenScale = useParam("scale");
  const kind = SCALE_KINDS.find((each) => each === chosenScale) ?? "auto";
  const scale = useMemo(() => summary && scaleOf(summary, kind), [summary, kind]);

  const marked = parseIndex(useParam("at"), tensor.shape);
  const slice = parseIndex(useParam("slice"), tensor.shape);
  const plane = planeOf(tensor.shape, useParam("axes"), marked ?? slice);
  const dtype = against === undefined || isFloat(tensor.dtype) ? tensor.dtype : "int64";
  const viewing: Viewing | undefined = summary && scale && { subject, dtype, summary, plane, marked, scale };

  const hasAxes = tensor.shape.length > 0;
  const modes = [
    { value: "heatmap", label: "Heatmap", disabled: false },
    { value: "image", label: "Images", disabled: imageLayouts(tensor.shape).length === 0 },
    { value: "histogram", label: "Histogram", disabled: false },
  ];
  const chosenMode = useParam("mode");
  const mode = modes.find(({ value, disabled }) => value === chosenMode && !disabled)?.value ?? "heatmap";
  const show = (value: string) => navigate({ params: { mode: value === "heatmap" ? null : value } });
  useActions(
    modes.map(({ value, label, disabled }) => ({
      id: `viewer.${value}`,
      title: `Show the tensor's ${label.toLowerCase()}`,
      group: "Viewer",
      enabled: hasAxes && !disabled,
      run: () => show(value),
    })),
  );

  return (
    <>
      <div class="viewer-head">
        <Title described={described} />
        {summary && (
          <Statistics summary={summary} against={against} sampled={against !== undefined && !spread.data?.exact} />
        )}
      </div>
      <div class="view-bar">
        {hasAxes && <Segmented label="Show as" value={mode} options={modes} onChange={show} />}
        <Comparison subject={subject} />
        <span class="spacer" />
        {hasAxes && viewing && <Jumps {...viewing} staysInMode={mode === "image"} />}
        <Downloads subject={subject} plane={plane} />
      </div>
      {tensor.summary.count === 0 ? (
        <Empty title="This tensor has no elements" icon="grid">
          Its shape is {formatShape(tensor.shape)}.
        </Empty>
      ) : against !== undefined && spread.status === "error" ? (
        <Failure title={`It cannot be compared with stop ${against}`} error={spread.error} retry={spread.retry} />
      ) : viewing === undefined ? (
        <Loading what="the difference" />
      ) : !hasAxes ? (
        <div class="viewer-scalar">
          <Readout {...viewing} />
        </div>
      ) : mode === "image" ? (
        <ImageMode {...viewing} />
      ) : mode === "histogram" ? (
        <HistogramMode {...viewing} />
      ) : (
        <HeatmapMode {...viewing} scaleKind={kind} />
      )}
    </>
  );
}
