import type { Summary } from "../../api/types";
import type { Index, Plane } from "./plane";
import type { Scale } from "./scale";
import type { Subject } from "./source";

/** What each way of looking at a tensor is given. */
export interface Viewing {
  subject: Subject;
  dtype: string;
  summary: Summary;
  plane: Plane;
  marked: Index | null;
  scale: Scale;
}
