import type { Session } from "../../api/types";
import { useSteady } from "../../state/use-steady";
import type { Stepper } from "./moves";

/** Where the stepper stands. It outlasts a short move. */
export function useStepper(session: Session): Stepper | undefined {
  return useSteady(session).stop?.stepper;
}
