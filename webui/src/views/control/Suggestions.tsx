import type { Session } from "../../api/types";
import { CommandLink } from "../../components/CommandLink";
import { hasEnded, isHeld } from "../../lib/session";

function usefulCommands(session: Session): Record<string, string> {
  if (session.state === "running") return { pause: "hold the job before its next run" };
  if (hasEnded(session)) return { stops: "list the stops that were kept", lt: "list the tensors of the last one" };
  if (session.state !== "paused") return {};
  if (session.stop?.stepper) return { step: "compute the next node", lsn: "list every node, in order" };
  const runInfo = { run_info: "see what the run fetches and is fed" };
  if (isHeld(session))
    return { why: "explain the incident", "lt -f has_inf_or_nan": "list the tensors that are not finite", ...runInfo };
  return {
    run: "compute one run and list its tensors",
    "run -f has_inf_or_nan": "go on until a tensor is not finite",
    ...runInfo,
  };
}

/** What the console shows until it has been used. */
export function Suggestions({ session }: { session: Session }) {
  return (
    <div class="suggestions">
      {Object.entries({ ...usefulCommands(session), help: "list every command" }).map(([line, purpose]) => (
        <p key={line}>
          <CommandLink id={session.id} line={line}>
            {line}
          </CommandLink>
          <span class="dim">{purpose}</span>
        </p>
      ))}
    </div>
  );
}
