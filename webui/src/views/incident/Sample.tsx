import type { Incident, Methods } from "../../api/types";
import { Icon } from "../../components/Icon";
import { Failure, Loading } from "../../components/States";
import { formatCount, formatPlace, plural } from "../../lib/format";
import { amend, useParam } from "../../state/route";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { Card } from "./Card";
import { FeatureView } from "./FeatureView";
import "./Sample.css";

type Origin = NonNullable<Methods["session.sample"]["result"]["origin"]>;

function Record({ origin: { file, record, line } }: { origin: Origin }) {
  return (
    <>
      record {record}
      {file !== null && (
        <>
          {" of "}
          <code title={file}>{formatPlace(file, null)}</code>
        </>
      )}
      {line !== null && `, line ${line}`}
    </>
  );
}

/** The batch rows that carry the fault, one at a time. If none stands out, it pages through the whole batch. */
export function Sample({ id, incident, stop }: { id: string; incident: Incident | null; stop: number | undefined }) {
  const { client } = useServer();
  const records = incident?.records ?? [];
  const blamed = incident?.samples.length ? incident.samples : records.map(({ row }) => row);
  const named = Number(useParam("row") ?? Number.NaN);
  const isOffered = blamed.length > 0 ? blamed.includes(named) : Number.isSafeInteger(named) && named >= 0;
  const row = isOffered ? named : (blamed[0] ?? 0);
  const query = useQuery(stop === undefined ? null : `${stop} ${row}`, () =>
    client.call("session.sample", { id, row, ...(stop !== undefined && { stop }) }),
  );
  const sample = query.previous;
  if (stop === undefined && blamed.length === 0) return null;

  const count = blamed.length || (sample?.rows ?? 0);
  const position = blamed.length > 0 ? blamed.indexOf(row) : row;
  const turn = (by: number) => {
    const next = (position + by + count) % count;
    amend({ row: String(blamed[next] ?? next) });
  };
  const origin = query.data?.origin ?? records.find((record) => record.row === row);
  const pager = count > 1 && (
    <span class="sample-pager">
      <button type="button" class="button quiet" aria-label="Previous sample" onClick={() => turn(-1)}>
        <Icon name="left" />
      </button>
      {formatCount(position + 1)} of {formatCount(count)}
      <button type="button" class="button quiet" aria-label="Next sample" onClick={() => turn(1)}>
        <Icon name="right" />
      </button>
    </span>
  );

  function body() {
    if (stop === undefined) return <p class="incident-note">No stop of this step was kept, so its values are gone.</p>;
    if (query.status === "error") {
      // The address may name a row of another, longer batch.
      const retry = row !== (blamed[0] ?? 0) ? () => amend({ row: null }) : query.retry;
      return <Failure title="No sample to show" error={query.error} retry={retry} />;
    }
    if (sample === undefined) return <Loading what="the sample" />;
    return (
      <div class="sample-features">
        {sample.features.map((feature) => (
          <FeatureView key={feature.tensor} feature={feature} row={sample.row} stop={stop} />
        ))}
      </div>
    );
  }

  return (
    <Card title={blamed.length > 0 ? "The offending sample" : "The batch"} aside={pager}>
      <p class="sample-caption">
        <strong>Row {row}</strong>
        {origin && (
          <>
            {" is "}
            <Record origin={origin} />
          </>
        )}
        {". "}
        <span class="dim">
          {blamed.length === 0 && incident && "No row is more to blame than another."}
          {blamed.length > 1 &&
            sample &&
            `${formatCount(blamed.length)} of ${plural(sample.rows, "row")} carry the fault.`}
        </span>
      </p>
      {body()}
    </Card>
  );
}
