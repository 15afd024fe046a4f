import type { Session } from "../api/types";
import { isHeld } from "../lib/session";
import { CommandLink } from "./CommandLink";

function usefulCommands(session: Session): Record<string, string> {
  if (session.state === "running") return { pause: "hold the job before its next run" };
  if (session.state !== "paused") return {};
  const runInfo = { run_info: "see what the run fetches and is fed" };
  if (isHeld(session)) return { "lt -f has_inf_or_nan": "list the tensors that are not finite", ...runInfo };
  return {
    run: "compute one run and list its tensors",
    "run -f has_inf_or_nan": "go on until a tensor is not finite",
    ...runInfo,
  };
}

/** What an empty console shows. */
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
