import type { ComponentChildren } from "preact";
import { useServer } from "../state/server";

interface Props {
  id: string;
  line: string;
  class?: string;
  children: ComponentChildren;
}

/** Text that runs a line in the console of session `id`. */
export function CommandLink({ id, line, class: style = "", children }: Props) {
  const server = useServer();

  function run(): void {
    if (line === "stop" && !confirm("Stop the job? It cannot be resumed.")) return;
    void server.enter(id, line);
    // In a narrow window the panels are stacked, and the answer could come out of sight.
    document.querySelector(".panel.console")?.scrollIntoView({ block: "nearest" });
  }

  return (
    <button type="button" class={`link ${style}`} title={line} onClick={run}>
      {children}
    </button>
  );
}
