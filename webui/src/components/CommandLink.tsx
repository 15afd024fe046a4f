import type { ComponentChildren } from "preact";
import { showConsole } from "../state/layout";
import { useServer } from "../state/server";
import { confirmStop } from "../state/stop-job";

interface Props {
  id: string;
  line: string;
  class?: string;
  children: ComponentChildren;
}

/** Text that runs a line in the console of session `id`. */
export function CommandLink({ id, line, class: style = "", children }: Props) {
  const server = useServer();

  async function run(): Promise<void> {
    if (line === "stop" && !(await confirmStop("the job"))) return;
    showConsole();
    await server.enter(id, line);
  }

  return (
    <button type="button" class={`link ${style}`} title={line} onClick={run}>
      {children}
    </button>
  );
}
