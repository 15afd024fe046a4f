// The console lines behind the viewer's buttons.
import { command } from "../../lib/quote";
import { formatIndex, type Index } from "./plane";
import type { Subject } from "./source";

const MAX_STEM = 200;

/** `slice` is NumPy's, or "" for all of it. */
export function saveCommand({ tensor, stop, against }: Subject, slice: string): string {
  const words = `${tensor.replace(/:0$/, "")} ${slice.replaceAll(":", "all")}`.match(/[A-Za-z0-9]+/g) ?? ["tensor"];
  const stem = words.join("_").slice(-MAX_STEM);
  if (against === undefined) return command`pt ${tensor + slice} -w ${`${stem}.npy`} --stop ${stop}`;
  const difference = `\`${tensor}\`${slice} - \`${tensor}@${against}\`${slice}`;
  return command`eval ${difference} -w ${`${stem}_minus_stop_${against}.npy`} --stop ${stop}`;
}

export function whyCommand({ tensor, stop }: Subject, index: Index): string {
  return command`why ${index.length === 0 ? tensor : tensor + formatIndex(index)} --stop ${stop}`;
}
