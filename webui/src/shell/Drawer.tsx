import type { Session } from "../api/types";
import { Icon } from "../components/Icon";
import { useActions } from "../state/actions";
import { consoleIsOpen, focusConsole, toggleConsole } from "../state/layout";
import { useServer } from "../state/server";
import { isOwn } from "../state/transcript";
import { Console } from "../views/control/Console";

export function Drawer({ session }: { session: Session }) {
  const isOpen = consoleIsOpen.value;
  useActions([
    { id: "console.focus", group: "Page", title: "Type a command", keys: ["`"], run: () => focusConsole() },
    { id: "console.toggle", group: "Page", title: "Show or hide the console", keys: ["Mod+`"], run: toggleConsole },
  ]);
  return (
    <div class="drawer" data-open={isOpen}>
      <button type="button" class="drawer-bar" aria-expanded={isOpen} onClick={toggleConsole}>
        <Icon name={isOpen ? "down" : "up"} />
        <strong>Console</strong>
        {!isOpen && <LastCommand id={session.id} />}
      </button>
      <div class="drawer-body" hidden={!isOpen}>
        <Console session={session} />
      </div>
    </div>
  );
}

/** A closed console still echoes what a button ran, and says if it failed. */
function LastCommand({ id }: { id: string }) {
  const entry = useServer().transcript(id).entries.value.filter(isOwn).at(-1);
  if (!entry) return null;
  const { line, outcome } = entry;
  const failed = outcome !== null && ("error" in outcome || outcome.rich[0]?.[0]?.style === "error");
  return (
    <>
      <code>&gt; {line}</code>
      {failed && <span class="badge danger">failed</span>}
    </>
  );
}
