import type { ComponentChildren } from "preact";
import { useServer } from "../state/server";

interface Props {
  id: string;
  line: string;
  class?: string;
  disabled?: boolean;
  children: ComponentChildren;
}

/** Text that runs a line in the console of session `id`. */
export function CommandLink({ id, line, class: style = "", disabled = false, children }: Props) {
  const server = useServer();
  return (
    <button type="button" class={`link ${style}`} title={line} disabled={disabled} onClick={() => server.run(id, line)}>
      {children}
    </button>
  );
}
