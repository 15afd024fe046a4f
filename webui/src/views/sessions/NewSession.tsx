import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { Dialog } from "../../components/Dialog";
import { Segmented } from "../../components/Segmented";
import { Empty, Failure, Loading } from "../../components/States";
import { messageOf } from "../../lib/format";
import { isArriving, navigate } from "../../state/route";
import { useIsLive, useServer } from "../../state/server";
import { useQuery } from "../../state/use-query";
import { FIRST_SPEC, SpecEditor } from "./SpecEditor";
import { SpecPicker } from "./SpecPicker";
import { lineOfError, parseSpec, start } from "./starting";
import "./NewSession.css";

const DEMO = "examples/debug_mnist.json";
const SOURCES = [
  { value: "example", label: "Example" },
  { value: "path", label: "File on the server" },
  { value: "json", label: "JSON" },
] as const;

/** It outlasts the dialog, so that a stray Escape loses no typing. */
const draft = signal(FIRST_SPEC);

export function NewSession({ onClose }: { onClose(): void }) {
  const { client, store } = useServer();
  const live = useIsLive();
  const catalog = useQuery("specs", () => client.call("spec.list", {}));
  const [source, setSource] = useState<(typeof SOURCES)[number]["value"]>("example");
  const [choice, setChoice] = useState({ path: DEMO, edits: {} as Record<string, string> });
  const [path, setPath] = useState("");
  const [name, setName] = useState("");
  const [paused, setPaused] = useState(false);
  const [isStarting, setIsStarting] = useState(false);
  const [error, setError] = useState<string | null>(null);
  const isOpen = useRef(true);
  useEffect(
    () => () => {
      isOpen.current = false;
    },
    [],
  );

  const specs = catalog.data?.specs ?? [];
  const example = specs.find((spec) => spec.path === choice.path) ?? specs[0];
  const given = { example: example?.path, path: path.trim(), json: draft.value.trim() }[source];
  const faultyLine = source === "json" && error !== null ? lineOfError(draft.value, error) : null;

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (!given || isStarting) return;
    setError(null);
    setIsStarting(true);
    // A first session must not take the page away before it is known to have started.
    isArriving.value = false;
    try {
      const spec = source === "json" ? parseSpec(draft.value) : given;
      const { id } = await start(client, { spec, set: source === "example" ? choice.edits : {}, name, paused });
      await store.refresh(id);
      if (isOpen.current) navigate({ session: id });
    } catch (failure) {
      setError(messageOf(failure));
    }
    setIsStarting(false);
  }

  return (
    <Dialog title="New session" onClose={onClose} wide>
      <form class="new-session" onSubmit={submit} onInput={() => setError(null)}>
        <Segmented label="Start from" value={source} options={SOURCES} onChange={(chosen) => setSource(chosen)} />
        <div class="new-session-source">
          {source === "json" ? (
            <SpecEditor
              text={draft.value}
              faultyLine={faultyLine}
              onInput={(text) => {
                draft.value = text;
              }}
            />
          ) : source === "path" ? (
            <PathField path={path} onInput={setPath} />
          ) : catalog.status === "error" ? (
            <Failure title="The examples could not be listed" error={catalog.error} retry={catalog.retry} />
          ) : catalog.status === "loading" ? (
            <Loading what="the examples" />
          ) : example ? (
            <SpecPicker
              specs={specs}
              chosen={example}
              edits={choice.edits}
              onChoose={(chosen) => setChoice({ path: chosen, edits: {} })}
              onEdit={(param, text) => setChoice({ ...choice, edits: { ...choice.edits, [param]: text } })}
            />
          ) : (
            <Empty title="No examples here" icon="code">
              The server's working directory and its <code>examples</code> folder hold no spec. The JSON tab has one
              that is ready to run.
            </Empty>
          )}
        </div>
        {error !== null && (
          <pre class="new-session-error" role="alert">
            {faultyLine === null ? error : `Line ${faultyLine}: ${error}`}
          </pre>
        )}
        <div class="actions">
          <input
            class="field"
            aria-label="Name"
            placeholder="Name (optional)"
            maxLength={200}
            value={name}
            onInput={(event) => setName(event.currentTarget.value)}
          />
          <label class="new-session-paused">
            <input type="checkbox" checked={paused} onChange={(event) => setPaused(event.currentTarget.checked)} />
            Pause before the first run
          </label>
          <span class="spacer" />
          <button type="button" class="button" onClick={onClose}>
            {isStarting ? "Close" : "Cancel"}
          </button>
          <button type="submit" class="button primary" disabled={!live || !given} aria-disabled={isStarting}>
            {isStarting ? "Starting…" : "Start"}
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function PathField({ path, onInput }: { path: string; onInput(path: string): void }) {
  return (
    <div class="spec-details">
      <label class="labelled">
        Path of the spec
        <input
          class="field"
          placeholder="models/mlp.json"
          spellcheck={false}
          value={path}
          onInput={(event) => onInput(event.currentTarget.value)}
        />
      </label>
      <p class="dim">
        A relative path starts at the server's working directory. The spec and its data must lie under that, the
        system's data sets or an <code>--allow-dir</code>.
      </p>
    </div>
  );
}
