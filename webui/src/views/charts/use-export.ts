import { useState } from "preact/hooks";
import type { Session } from "../../api/types";
import { saveFile } from "../../lib/download";
import { messageOf } from "../../lib/format";
import { useServer } from "../../state/server";
import { csvOf, MOST_COLUMNS } from "./csv";
import type { Range } from "./steps";

export function useExport(sessions: readonly Session[], range: Range, names: readonly string[]) {
  const { client } = useServer();
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);

  async function save(): Promise<void> {
    if (isBusy) return;
    setBusy(true);
    setError(null);
    const sources = sessions.map(({ id, name }) => ({
      label: `${name} (${id})`,
      read: (part: Range, series: string[]) =>
        client.call("session.chart", { id, series, columns: MOST_COLUMNS, ...part }),
    }));
    try {
      saveFile(`metrics-${sessions[0]?.id}.csv`, await csvOf(sources, range, names));
    } catch (cause) {
      setError(`The CSV file was not made: ${messageOf(cause)}`);
    }
    setBusy(false);
  }
  return { save, isBusy, error };
}
