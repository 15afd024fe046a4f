import { useEffect, useId, useRef, useState } from "preact/hooks";
import { formatCount } from "../../lib/format";
import { useActions } from "../../state/actions";
import { useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { HEALTH_WORDS } from "./model";
import "./Search.css";

interface Props {
  id: string;
  stop: number;
  onPick(node: string): void;
}

/** The server searches, so nodes in closed scopes are found too. */
export function Search({ id, stop, onPick }: Props) {
  const { client } = useServer();
  const field = useRef<HTMLInputElement>(null);
  const listId = useId();
  const [typed, setTyped] = useState("");
  const [isOpen, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const [isAwaited, setAwaited] = useState(false);
  const text = typed.trim();
  const query = useQuery(text === "" ? null : `${id} ${stop} ${text}`, () =>
    client.call("graph.search", { id, stop, text }),
  );
  const found = query.status === "error" ? undefined : query.previous;
  const nodes = found?.nodes ?? [];
  const isShown = isOpen && text !== "";

  useActions([
    { id: "graph.search", title: "Find a node", group: "Graph", keys: ["/"], run: () => field.current?.focus() },
  ]);
  useEffect(() => {
    document.getElementById(`${listId}-${active}`)?.scrollIntoView({ block: "nearest" });
  }, [listId, active]);
  // Enter may come before the answer does, and must not pick from the answer to an earlier text.
  useEffect(() => {
    if (!isAwaited || query.status === "loading") return;
    setAwaited(false);
    pick(query.data?.nodes[active]?.name);
  });

  function pick(name: string | undefined): void {
    if (name === undefined) return;
    setOpen(false);
    onPick(name);
  }

  function press(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step !== undefined) {
      if (isShown && nodes.length > 0) setActive((active + step + nodes.length) % nodes.length);
      setOpen(true);
    } else if (event.key === "Enter") setAwaited(text !== "");
    else if (event.key === "Escape" && isShown) setOpen(false);
    else if (event.key === "Escape") field.current?.blur();
    else return;
    event.preventDefault();
  }

  let note = "";
  if (query.status === "error") note = query.error;
  else if (found === undefined) note = "Searching…";
  else if (found.count === 0) note = "No node matches. Try part of a name, an op, nan or inf.";
  else if (found.count > nodes.length)
    note = `${nodes.length} of ${formatCount(found.count)}. Add a word to narrow it.`;

  return (
    <div class="graph-search">
      <input
        ref={field}
        class="field"
        role="combobox"
        aria-label="Find a node"
        aria-autocomplete="list"
        aria-expanded={isShown}
        aria-controls={listId}
        aria-activedescendant={isShown && active < nodes.length ? `${listId}-${active}` : undefined}
        placeholder="Find a node or op"
        autocomplete="off"
        spellcheck={false}
        value={typed}
        onInput={(event) => {
          setTyped(event.currentTarget.value);
          setActive(0);
          setOpen(true);
        }}
        onFocus={(event) => event.currentTarget.select()}
        onClick={() => setOpen(true)}
        onBlur={() => setOpen(false)}
        onKeyDown={press}
      />
      <div class="graph-results" hidden={!isShown}>
        <div id={listId} role="listbox" aria-label="Matching nodes" hidden={nodes.length === 0}>
          {nodes.map(({ name, op, health }, i) => (
            <button
              key={name}
              id={`${listId}-${i}`}
              type="button"
              role="option"
              tabIndex={-1}
              aria-selected={i === active}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => pick(name)}
            >
              <code>{name}</code>
              <span class="dim">{op}</span>
              <span class="graph-flag" data-health={health}>
                {(health === "nan" || health === "inf") && HEALTH_WORDS[health]}
              </span>
            </button>
          ))}
        </div>
        {note && <p class="dim">{note}</p>}
      </div>
    </div>
  );
}
