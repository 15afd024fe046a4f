import { useState } from "preact/hooks";
import { useServer } from "../../state/server";

export interface Edit {
  /** Runs the line in the console. Resolves to whether it worked. */
  run(line: string): Promise<boolean>;
  isBusy: boolean;
  error: string | null;
}

/** For a control that changes the job, and shows a refusal in place. */
export function useEdit(id: string): Edit {
  const server = useServer();
  const [isBusy, setBusy] = useState(false);
  const [error, setError] = useState<string | null>(null);

  async function run(line: string): Promise<boolean> {
    setBusy(true);
    setError(null);
    const failure = await server.attempt(id, line);
    // The command's usage is no help to someone who filled in a form.
    setError(failure?.replace(/\nUsage: .*/s, "") ?? null);
    setBusy(false);
    return failure === null;
  }
  return { run, isBusy, error };
}
