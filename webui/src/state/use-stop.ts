import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { KeptStop, Session } from "../api/types";
import { useParam } from "./route";

export interface ShownStop {
  id: number;
  /** Whether the job stands at it now. If not, it is read from the server's copy. */
  live: boolean;
  /** What to add to a command's line so that it reads this stop: "" or " --stop 3". */
  flag: string;
}

export const KeptStopsContext = createContext<readonly KeptStop[]>([]);

/** The stops of the session on show that the server has kept, oldest first. */
export function useKeptStops(): readonly KeptStop[] {
  return useContext(KeptStopsContext);
}

/** The stop that the address names, or else the job's own, or else the last that was kept. null if it has had none. */
export function useStop(session: Session): ShownStop | null {
  const named = Number(useParam("stop"));
  const latest = useKeptStops().at(-1);
  const id = Number.isSafeInteger(named) && named > 0 ? named : (session.stop?.id ?? latest?.id);
  if (id === undefined) return null;
  const live = id === session.stop?.id;
  return { id, live, flag: live ? "" : ` --stop ${id}` };
}
